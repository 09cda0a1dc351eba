// SPDX-License-Identifier: GPL-2.0-only
// A grid is drawn one pixel to a cell, and the browser stretches it.

// From pale yellow to dark red. The square root keeps small shares visible.
function heatColour(share) {
  const heat = Math.sqrt(share);
  return `hsl(${46 - 56 * heat} 90% ${72 - 44 * heat}%)`;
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

// rowTicks holds [row, text]; describeRow(row) says what a row stands for.
function plot(grid, rowTicks, describeRow, timeTickCount) {
  const canvas = Object.assign(element('canvas'), { width: grid.columns, height: grid.rows });
  const context = canvas.getContext('2d');
  const most = grid.cells.reduce((largest, cell) => Math.max(largest, cell[2]), 1);
  const span = grid.columns * grid.step;
  for (const [column, row, ns] of grid.cells) {
    context.fillStyle = heatColour(ns / most);
    context.fillRect(column, grid.rows - 1 - row, 1, 1);
  }
  addTip(canvas, event => {
    const column = Math.floor(event.offsetX / canvas.clientWidth * grid.columns);
    const row = grid.rows - 1 - Math.floor(event.offsetY / canvas.clientHeight * grid.rows);
    const cell = grid.cells.find(([x, y]) => x === column && y === row);
    return cell && `${counted(cell[3], 'fault')} took ${formatTime(cell[2])}\n${describeRow(row)}\n` +
      `${formatTime(Math.max(0, grid.start + column * grid.step))} into the run`;
  });
  return element('div', 'plot', canvas,
    ...timeTicks(grid.start, grid.start + span, timeTickCount)
      .map(at => tick('x', (at - grid.start) / span, formatTime(at))),
    ...rowTicks.map(([row, text]) => tick('y', row / grid.rows, text)));
}

function latencyPlot(grid) {
  const bottom = Number(grid.bottom);
  const start = row => 2 ** ((bottom + row) / data.rows_per_octave);
  let ticks = Array.from({ length: 13 }, (_, digits) => 10 ** digits)
    .map(ns => [Math.log2(ns) * data.rows_per_octave - bottom, formatTime(ns)])
    .filter(([row]) => row >= 0 && row <= grid.rows);
  if (ticks.length < 2)
    ticks = [0, grid.rows].map(row => [row, formatTime(start(row))]);
  return plot(grid, ticks, row => `${formatTime(start(row))} to ${formatTime(start(row + 1))} each`, 10);
}

function addressFigure({ grid, mapping }) {
  const place = row => `0x${(BigInt(grid.bottom) + BigInt(row) * BigInt(grid.rise)).toString(16)}`;
  const kind = mapping.kind === 'file' ? 'file offset' : 'address';
  const ticks = [0, grid.rows / 2, grid.rows].map(row => [row, `+${formatSize(row * grid.rise)}`]);
  const detail = `${formatTime(mapping.total_ns)}, from ${kind} ${place(0)}`;
  const caption = element('figcaption', '', mapping.name, element('div', 'hint', detail));
  caption.title = mapping.name;
  return element('figure', '', caption,
    plot(grid, ticks, row => `${kind} ${place(row)} to ${place(row + 1)}`, 5));
}

function showTimeline() {
  const maps = data.maps.map((grid, index) => ({ grid, mapping: data.faults.by_mapping[index] }));
  byId('timeline').hidden = false;
  byId('latency').append(latencyPlot(data.latency));
  byId('maps').after(pagedList(byId('maps'), maps, 4, addressFigure).button);
}
