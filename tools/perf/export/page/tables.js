// SPDX-License-Identifier: GPL-2.0-only
// These are the tables of functions and of each dimension.
import { data, report, functions, members } from './data.js';
import { byId, element, button, formatTime, formatCount, formatValue, formatShare } from './text.js';
import { sourceLine, Pager, NOUN } from './text.js';
import { state, change, toggle, isSelecting } from './selection.js';
import { sumFunctions } from './sums.js';

// A column has a heading and of(row). With a format, it holds numbers. The first column's text is
// a button, which calls the table's choose(row).
export class Table {
  constructor(key, title, sortedBy, choose) {
    Object.assign(this, { key, choose, sortedBy, isFalling: true });
    this.table = element('table');
    this.pager = new Pager(key, 10, () => this.draw());
    this.node = element('section', '', element('div', 'bar', element('h2', '', title)),
      element('div', 'scroller', this.table), this.pager.button);
    this.node.id = `by-${key}`;
    byId('tables').append(this.node);
  }

  show(rows, columns) {
    Object.assign(this, { rows, columns });
    this.draw();
  }

  heading(column) {
    const key = `sort ${this.key} ${column.heading}`, isSorted = column.heading === this.sortedBy;
    const node = element('th', column.format && 'number', button('name', key, () => {
      this.isFalling = isSorted ? !this.isFalling : Boolean(column.format);
      this.sortedBy = column.heading;
      this.draw();
      this.table.querySelector('[aria-sort] button').focus();
    }, column.heading));
    if (isSorted)
      node.setAttribute('aria-sort', this.isFalling ? 'descending' : 'ascending');
    return node;
  }

  cell(row, column, index) {
    const value = column.of(row);
    if (!index)
      return element('td', 'first', button('name', `row ${this.key} ${row.index}`, () => this.choose(row),
        column.format ? column.format(value) : value));
    if (!column.format)
      return element('td', '', value);
    const node = element('td', 'number', value === null ? '?' : column.format(value));
    node.dataset.value = value;
    return node;
  }

  render(row) {
    return [element('tr', '', ...this.columns.map((column, index) => this.cell(row, column, index)))];
  }

  draw() {
    const column = this.columns.find(each => each.heading === this.sortedBy) || this.columns[1];
    const sign = this.isFalling ? -1 : 1, body = element('tbody');
    const keyed = this.rows.map(row => ({ row, key: column.of(row) }))
      .sort((a, b) => sign * ((a.key > b.key) - (a.key < b.key)));
    this.sortedBy = column.heading;
    this.pager.take(keyed).forEach(({ row }) => body.append(...this.render(row)));
    this.table.replaceChildren(element('thead', '', element('tr', '',
      ...this.columns.map(each => this.heading(each)))), body);
  }
}

export const textColumn = (heading, of) => ({ heading, of });
export const numberColumn = (heading, of, format) => ({ heading, of, format });

const valueColumns = (heading, of, sums) => [numberColumn(heading, of, formatValue),
  numberColumn(`${heading} %`, of, value => formatShare(value, sums.value))];

// Cells have no percentiles, so those are known only of the whole.
function spreadColumns(list, values, counts) {
  if (!report || data.by_count)
    return [];
  if (isSelecting() || !list.some(member => member.spread))
    return [numberColumn('mean', ({ index }) => counts[index] ? values[index] / counts[index] : 0, formatTime)];
  return ['p50', 'p99', 'max'].map((heading, at) => numberColumn(heading,
    ({ index }) => list[index].spread ? list[index].spread[at] : counts[index] ? null : 0, formatTime));
}

const rowsOf = ({ value, count }) =>
  [...value.keys()].filter(index => value[index] || count[index]).map(index => ({ index }));

function showFunctions(table, sums) {
  const { self, total } = sumFunctions(sums);
  table.show(rowsOf(total), [
    textColumn('function', ({ index }) => functions[index].name),
    ...valueColumns('self', ({ index }) => self.value[index], sums),
    ...valueColumns('total', ({ index }) => total.value[index], sums),
    numberColumn(`${NOUN}s`, ({ index }) => self.count[index], formatCount),
    ...spreadColumns(functions, self.value, self.count),
    ...report ? [textColumn('main cause', ({ index }) => sums.causes.fn.of(index)),
      textColumn('line', ({ index }) => sourceLine(functions[index]))] : [],
    textColumn('binary', ({ index }) => functions[index].binary || ''),
  ]);
}

function showDimension(table, sums) {
  const { key } = table, { value, count } = sums.by[key];
  table.show(rowsOf(sums.by[key]), [
    textColumn(key, ({ index }) => members[key][index].name),
    ...valueColumns('total', ({ index }) => value[index], sums),
    numberColumn(`${NOUN}s`, ({ index }) => count[index], formatCount),
    ...spreadColumns(members[key], value, count),
    ...key === 'mapping' ? [textColumn('main cause', ({ index }) => sums.causes.mapping.of(index))] : [],
  ]);
  table.node.classList.toggle('selected', state[key] !== null);
}

export class Tables {
  constructor() {
    const hasCgroups = members.cgroup.some(member => member.name !== '[unknown]');
    const keys = report ? ['mapping', 'cause', 'finding', 'process', ...hasCgroups ? ['cgroup'] : []] : ['process'];
    this.functions = new Table('function', 'By function', 'self', ({ index }) => {
      change({ callers: index, zoom: [] });
      byId('flame-title').scrollIntoView({ block: 'start' });
    });
    this.functions.node.firstChild.append(element('span', 'hint',
      'Self is the function alone, and total has its callees too. Click one to see its callers.'));
    this.dimensions = keys.map(key => new Table(key, `By ${key}`, 'total', ({ index }) => toggle(key, index)));
  }

  update(sums) {
    showFunctions(this.functions, sums);
    this.dimensions.forEach(table => showDimension(table, sums));
  }
}
