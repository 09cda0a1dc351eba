// SPDX-License-Identifier: GPL-2.0-only
// This is the table of the slowest faults, each of which opens to its details.
import { report, members, timeAt, latencyAt, placeAt } from './data.js';
import { element, formatTime, formatShare, sourceLine } from './text.js';
import { state } from './selection.js';
import { Table, textColumn, numberColumn } from './tables.js';

const isIn = (range, value, startOf) => !range || (value >= startOf(range[0]) && value < startOf(range[1] + 1));

// A name that the page has no room for belongs to the last member, which stands for the others.
function has(key, names) {
  const list = members[key];
  const indexOf = name => (list.findIndex(member => member.name === name) + list.length) % list.length;
  return state[key] === null || names.some(name => indexOf(name) === state[key]);
}

function isSelected(fault) {
  const place = BigInt(fault.offset === null ? fault.address : fault.offset);
  return has('process', [fault.process]) && has('cgroup', [fault.cgroup || '[unknown]']) &&
    has('mapping', [fault.mapping]) && has('cause', [fault.cause]) &&
    has('wait', fault.waits.map(wait => wait.name)) && has('finding', fault.waits.map(wait => wait.finding)) &&
    isIn(state.time, fault.start_ns, timeAt) && isIn(state.latency, fault.duration_ns, latencyAt) &&
    isIn(state.place, place, row => placeAt(members.mapping[state.mapping], row));
}

function describeHolder({ lock_holder: holder, waits }) {
  if (!holder)
    return waits.some(wait => wait.name === 'lock') ? 'unknown' : '';
  return [`${holder.comm}/${holder.tid}${holder.call ? ` in ${holder.call}()` : ''}`, ...holder.frames].join('\n');
}

function details(fault) {
  const offset = fault.offset === null ? '' : `, at file offset 0x${fault.offset.toString(16)}`;
  const facts = {
    Waits: fault.waits.map(({ name, total_ns: ns }) =>
      `${name} ${formatTime(ns)} (${formatShare(ns, fault.duration_ns)})`).join('\n'),
    'Lock holder': describeHolder(fault),
    Mapping: `${fault.mapping}${offset}`,
    Access: `${fault.address} in ${fault.mode} mode, ${fault.result}`,
    Cgroup: fault.cgroup,
    Line: sourceLine(fault),
    Stack: fault.frames.join('\n') || 'It was not taken.',
  };
  return element('dl', '', ...Object.entries(facts).filter(([, text]) => text)
    .flatMap(([name, text]) => [element('dt', '', name), element('dd', '', text)]));
}

const mainWait = fault => fault.waits.reduce((a, b) => b.total_ns > a.total_ns ? b : a, { name: '', total_ns: 0 });

export class Slowest extends Table {
  constructor() {
    super('slowest', 'Slowest faults', 'duration', fault => {
      fault.isOpen = !fault.isOpen;
      this.draw();
      this.table.querySelector(`[data-key="row slowest ${fault.index}"]`).focus();
    });
    this.faults = report.slowest.map((fault, index) => ({ ...fault, index }));
    this.hint = element('span', 'hint');
    this.node.firstChild.append(this.hint);
  }

  render(fault) {
    const [row] = super.render(fault);
    row.querySelector('button').setAttribute('aria-expanded', Boolean(fault.isOpen));
    if (!fault.isOpen)
      return [row];
    return [row, element('tr', 'details', Object.assign(element('td', '', details(fault)), { colSpan: this.columns.length }))];
  }

  update() {
    const rows = this.faults.filter(isSelected);
    this.hint.textContent = `${rows.length} of the run's ${this.faults.length} slowest. Click one to open it.`;
    this.show(rows, [
      textColumn('function', fault => fault.function),
      numberColumn('duration', fault => fault.duration_ns, formatTime),
      numberColumn('at', fault => fault.start_ns, formatTime),
      textColumn('cause', fault => fault.cause),
      textColumn('main wait', fault => mainWait(fault).name),
      textColumn('thread', fault => `${fault.comm}/${fault.tid}`),
    ]);
  }
}
