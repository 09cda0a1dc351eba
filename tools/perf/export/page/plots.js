// SPDX-License-Identifier: GPL-2.0-only
// These are the heat maps over time. A grid is drawn one pixel to a cell, and the browser stretches it.
import { data, report, members, timeAt, latencyAt } from './data.js';
import { byId, element, button, formatTime, formatSize, formatValue, counted, showTip } from './text.js';
import { describeTime, describeLatency, describePlace, Pager } from './text.js';
import { state, change, toggle, NOTHING } from './selection.js';
import { sumPlaces } from './sums.js';

// The pointer must move this far along an axis to choose a range of it.
const DRAG_PIXELS = 10;
// A click finds a cell within this distance, since one can be narrower than a pixel.
const REACH_PIXELS = 8;
const SHADES = 64;
const UNSELECTED = [140, 148, 158, 80];

export const darkMode = matchMedia('(prefers-color-scheme: dark)');

// More is darker on a light page and brighter on a dark one.
function shades() {
  const stops = darkMode.matches ? [[110, 40, 90], [225, 90, 50], [255, 240, 150]] :
    [[250, 205, 100], [225, 90, 40], [100, 10, 50]];
  return Array.from({ length: SHADES }, (_, shade) => {
    const at = 2 * shade / SHADES, [from, to] = stops.slice(Math.floor(at));
    return [...from.map((start, part) => start + (to[part] - start) * (at % 1)), 255];
  });
}

// Multiples of 1, 2 or 5 times a power of ten, about `count` of them.
function timeTicks(from, to, count) {
  const power = 10 ** Math.floor(Math.log10((to - from) / count));
  const step = [1, 2, 5, 10].map(digit => digit * power).find(size => (to - from) / size <= count);
  const ticks = [];
  for (let at = Math.max(0, Math.ceil(from / step)) * step; at < to; at += step)
    ticks.push(at);
  return ticks;
}

function tick(axis, share, text) {
  const node = element('span', axis, text);
  node.style[axis === 'x' ? 'left' : 'bottom'] = `${100 * share}%`;
  return node;
}

const between = (a, b) => [Math.min(a, b), Math.max(a, b)];
const clamp = (value, count) => Math.max(0, Math.min(count - 1, value));

// `axis` has the number of rows, their ticks as [row, text], describe(range), and selecting(range),
// which gives the changes that select those rows, or all of them for null.
class Plot {
  constructor(key, axis, whole) {
    const { columns } = data.time, span = columns * data.time.step;
    Object.assign(this, { axis, whole, columns, cursor: { column: 0, row: 0 } });
    this.canvas = Object.assign(element('canvas'), { width: columns, height: axis.rows, tabIndex: 0 });
    this.canvas.dataset.key = key;
    this.canvas.setAttribute('aria-label', `${key} over time. Arrows move, Shift extends and Enter selects.`);
    this.frame = element('div', 'frame');
    this.legend = element('div', 'legend');
    this.node = element('div', '', element('div', 'plot', this.canvas, this.frame,
      ...timeTicks(timeAt(0), timeAt(columns), 5).map(at => tick('x', (at - timeAt(0)) / span, formatTime(at))),
      ...axis.ticks.map(([row, text]) => tick('y', row / axis.rows, text))), this.legend);
    this.listen();
  }

  listen() {
    const { canvas } = this;
    let start = null;
    canvas.addEventListener('pointerdown', event => {
      start = event;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('pointermove', event => {
      if (start)
        this.showFrame(this.dragged(start, event));
      showTip(this.describe(this.nearest(event)), event.clientX, event.clientY);
    });
    canvas.addEventListener('pointerup', event => {
      const from = start;
      start = null;
      if (from)
        this.select(this.dragged(from, event));
    });
    canvas.addEventListener('pointercancel', () => start = null);
    for (const kind of ['pointerleave', 'blur'])
      canvas.addEventListener(kind, () => showTip(null));
    canvas.addEventListener('keydown', event => this.press(event));
  }

  cellAt({ clientX, clientY }) {
    const { left, bottom, width, height } = this.canvas.getBoundingClientRect();
    return { column: clamp(Math.floor((clientX - left) / width * this.columns), this.columns),
      row: clamp(Math.floor((bottom - clientY) / height * this.axis.rows), this.axis.rows) };
  }

  // Returns the nearest cell within reach that has anything, or null.
  nearest(event) {
    const at = this.cellAt(event);
    const across = this.canvas.clientWidth / this.columns, up = this.canvas.clientHeight / this.axis.rows;
    let best = null, least = REACH_PIXELS;
    this.whole.count.forEach((count, index) => {
      const cell = count && { column: index % this.columns, row: Math.floor(index / this.columns) };
      const distance = cell ? Math.hypot((cell.column - at.column) * across, (cell.row - at.row) * up) : least;
      if (distance < least)
        [best, least] = [cell, distance];
    });
    return best;
  }

  // A move along one axis leaves the other whole, and no move at all is a click on a cell.
  ranges(from, to, isAcross, isUp) {
    return { time: isAcross || !isUp ? between(from.column, to.column) : null,
      rows: isUp || !isAcross ? between(from.row, to.row) : null };
  }

  dragged(start, end) {
    const isAcross = Math.abs(end.clientX - start.clientX) >= DRAG_PIXELS;
    const isUp = Math.abs(end.clientY - start.clientY) >= DRAG_PIXELS;
    if (isAcross || isUp)
      return this.ranges(this.cellAt(start), this.cellAt(end), isAcross, isUp);
    const cell = this.nearest(start);
    return cell ? this.ranges(cell, cell, false, false) : { time: null, rows: null };
  }

  press(event) {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1],
      PageUp: [-16, 0], PageDown: [16, 0], Home: [-this.columns, 0], End: [this.columns, 0] }[event.key];
    if (!move && event.key !== 'Enter')
      return;
    event.preventDefault();
    if (move) {
      this.anchor = event.shiftKey ? this.anchor || this.cursor : null;
      this.cursor = { column: clamp(this.cursor.column + move[0], this.columns),
        row: clamp(this.cursor.row + move[1], this.axis.rows) };
    }
    const to = this.cursor, from = this.anchor || to;
    const ranges = this.ranges(from, to, from.column !== to.column, from.row !== to.row);
    const { left, bottom, width } = this.canvas.getBoundingClientRect();
    if (move)
      this.showFrame(ranges);
    else
      this.select(ranges);
    showTip(this.describe(to), left + width * to.column / this.columns, bottom);
  }

  select({ time, rows }) {
    change({ time, ...this.axis.selecting(rows) });
  }

  describe(cell) {
    if (!cell)
      return null;
    const index = cell.row * this.columns + cell.column;
    return [`${counted(this.grid.count[index])}, ${formatValue(this.grid.value[index])}`,
      this.axis.describe([cell.row, cell.row]), describeTime([cell.column, cell.column])]
      .filter(Boolean).join('\n');
  }

  showFrame({ time, rows }) {
    const [left, right] = time || [0, this.columns - 1], [bottom, top] = rows || [0, this.axis.rows - 1];
    const percent = (cells, all) => `${100 * cells / all}%`;
    this.frame.hidden = !time && !rows;
    Object.assign(this.frame.style, {
      left: percent(left, this.columns), width: percent(right - left + 1, this.columns),
      bottom: percent(bottom, this.axis.rows), height: percent(top - bottom + 1, this.axis.rows) });
  }

  // The square root keeps small shares visible.
  draw(grid, rows) {
    const image = new ImageData(this.columns, this.axis.rows), colours = shades();
    const most = grid.value.reduce((largest, value) => Math.max(largest, value), 0);
    this.grid = grid;
    this.whole.count.forEach((count, index) => {
      const line = this.axis.rows - 1 - Math.floor(index / this.columns), value = grid.value[index];
      if (count)
        image.data.set(value ? colours[Math.floor((SHADES - 1) * Math.sqrt(value / most))] : UNSELECTED,
          4 * (line * this.columns + index % this.columns));
    });
    this.canvas.getContext('2d').putImageData(image, 0, 0);
    this.showFrame({ time: state.time, rows });

    const scale = element('span', 'scale');
    scale.style.background = `linear-gradient(to right, ${colours.map(colour => `rgb(${colour.slice(0, 3)})`)})`;
    this.legend.replaceChildren(`${data.title} in a cell: 0`, scale, formatValue(most),
      element('span', 'unselected'), 'not selected');
  }
}

function latencyAxis() {
  const { rows } = data.latency;
  const rowOf = ns => Math.log2(ns / latencyAt(0)) * data.latency.per_octave / data.latency.step;
  let ticks = Array.from({ length: 13 }, (_, digits) => [rowOf(10 ** digits), formatTime(10 ** digits)])
    .filter(([row]) => row >= 0 && row <= rows);
  if (!report)
    return { rows, ticks: [], describe: () => '', selecting: () => ({}) };
  if (ticks.length < 2)
    ticks = [0, rows].map(row => [row, formatTime(latencyAt(row))]);
  return { rows, ticks, describe: describeLatency, selecting: latency => ({ latency }) };
}

function placeAxis(index) {
  const mapping = members.mapping[index], { rows } = mapping;
  return { rows, ticks: [0, rows / 2, rows].map(row => [row, `+${formatSize(row * mapping.rise)}`]),
    describe: range => describePlace(mapping, range),
    selecting: place => place ? { mapping: index, place } : { place } };
}

export class Plots {
  constructor(whole) {
    this.latency = new Plot('Latency', latencyAxis(), whole.latencies);
    this.maps = new Map();
    this.pager = new Pager('maps', 4, () => this.update(this.sums));
    byId('latency').append(this.latency.node);
    byId('maps').after(this.pager.button);
    byId('timeline').hidden = false;
    byId('addresses').hidden = !report;
    byId('latency-title').textContent = report ? 'Latency over time' : 'Samples over time';
    byId('latency').classList.toggle('strip', !report);
  }

  figure(index) {
    const mapping = members.mapping[index];
    if (!this.maps.has(index))
      this.maps.set(index, new Plot(`Address in ${mapping.name}`, placeAxis(index), sumPlaces(NOTHING, index)));
    const plot = this.maps.get(index);
    const name = button('name', `map ${index}`, () => toggle('mapping', index), mapping.name);
    name.title = mapping.name;
    plot.draw(sumPlaces(state, index), state.place);
    return element('figure', '', element('figcaption', '', name, element('div', 'hint',
      `${formatValue(this.sums.by.mapping.value[index])}, ${describePlace(mapping, [0, mapping.rows - 1])}`)),
    plot.node);
  }

  update(sums) {
    this.sums = sums;
    this.latency.draw(sums.latencies, state.latency);
    if (!report)
      return;
    const { value } = sums.by.mapping;
    const shown = [...value.keys()].filter(index => members.mapping[index].rows && (value[index] || index === state.mapping))
      .sort((a, b) => value[b] - value[a]);
    byId('maps').replaceChildren(...this.pager.take(shown).map(index => this.figure(index)));
  }
}
