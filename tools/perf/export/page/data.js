// SPDX-License-Identifier: GPL-2.0-only
// This unpacks what export/page_data.c has written: a call tree of boxes, and groups of cells.

export const data = JSON.parse(document.getElementById('data').textContent);
export const { report, functions, members } = data;

// A group's cells have one member of each dimension in common. Samples have only a process.
const ALL_DIMENSIONS = ['process', 'cgroup', 'mapping', 'cause', 'wait', 'finding'];
export const DIMENSIONS = report ? ALL_DIMENSIONS : ['process'];

// A fault has a cell for each of its waits. These bits say that an earlier one has counted it.
export const COUNTED = 1, COUNTED_IN_WAIT = 2, COUNTED_IN_FINDING = 4;

function unpacker(text) {
  const digits = new Uint8Array(128);
  let at = 0;
  [...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/']
    .forEach((digit, value) => digits[digit.charCodeAt(0)] = value);
  return {
    hasMore: () => at < text.length,
    next() {
      for (let number = 0, scale = 1; ; scale *= 32) {
        const digit = digits[text.charCodeAt(at++)];
        number += (digit & 31) * scale;
        if (digit < 32)
          return number;
      }
    },
  };
}

// Box 0 is the root, and each box comes after its caller.
function readBoxes() {
  const numbers = unpacker(data.boxes);
  const caller = [0], fn = [0], callees = [[]];
  while (numbers.hasMore()) {
    const box = caller.length;
    caller.push(box - 1 - numbers.next());
    fn.push(numbers.next());
    callees.push([]);
    callees[caller[box]].push(box);
  }
  return { count: caller.length, caller, fn, callees };
}

function readCells() {
  const numbers = unpacker(data.cells);
  const columns = (names, Type, length) =>
    Object.fromEntries(names.map(name => [name, new Type(length)]));
  const groups = columns(['box', ...ALL_DIMENSIONS, 'counted', 'start', 'end'], Uint32Array,
    data.group_count);
  const cells = { ...columns(['column', 'latency', 'place'], Uint16Array, data.cell_count),
    ...columns(['count', 'weight'], Float64Array, data.cell_count) };
  for (let group = 0, cell = 0; group < data.group_count; group++) {
    for (const name of ['box', ...ALL_DIMENSIONS, 'counted'])
      groups[name][group] = numbers.next();
    groups.start[group] = cell;
    groups.end[group] = cell + numbers.next();
    for (let column = 0; cell < groups.end[group]; cell++) {
      cells.column[cell] = column += numbers.next();
      cells.latency[cell] = numbers.next();
      cells.place[cell] = numbers.next();
      cells.count[cell] = numbers.next();
      cells.weight[cell] = numbers.next();
    }
  }
  return { groups, cells };
}

export const boxes = readBoxes();
export const { groups, cells } = readCells();

// These give the least time, duration or address of a cell.
export const timeAt = column => data.time.start + column * data.time.step;
export const latencyAt = row =>
  2 ** ((data.latency.bottom + row) * data.latency.step / data.latency.per_octave);
export const placeAt = (mapping, row) => BigInt(mapping.bottom) + BigInt(row) * BigInt(mapping.rise);
