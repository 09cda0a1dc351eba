// SPDX-License-Identifier: GPL-2.0-only
// This adds up the cells that a selection keeps, once for each view.
import { data, report, members, boxes, groups, cells, DIMENSIONS } from './data.js';
import { COUNTED, COUNTED_IN_WAIT, COUNTED_IN_FINDING } from './data.js';

const tally = length => ({ value: new Float64Array(length), count: new Float64Array(length) });
const ANY = [0, Infinity];

function addTo(sums, index, weight, count) {
  sums.value[index] += data.by_count ? count : weight;
  sums.count[index] += count;
}

// A selected wait or finding has only its own part of each fault, and counts the fault there.
function countsIn(group, selection, dimension) {
  const has = key => dimension === key || (key in selection && selection[key] !== null);
  const bit = has('wait') ? COUNTED_IN_WAIT : has('finding') ? COUNTED_IN_FINDING : COUNTED;
  return groups.counted[group] & bit ? 0 : 1;
}

// Calls visit(group, weight, count) for each group that has selected cells, and adds those cells
// to a grid, whose rows are the cells' `latency` or `place`.
function scan(selection, rowsKey, rowCount, visit) {
  const { columns } = data.time;
  const grid = tally(columns * rowCount);
  const chosen = DIMENSIONS.filter(key => selection[key] !== null);
  const [firstColumn, lastColumn] = selection.time || ANY;
  const [firstLatency, lastLatency] = selection.latency || ANY;
  const [firstPlace, lastPlace] = selection.place || ANY;
  const { column, latency, place, count, weight } = cells, row = cells[rowsKey];
  for (let group = 0; group < data.group_count; group++) {
    if (!chosen.every(key => groups[key][group] === selection[key]))
      continue;
    const counts = countsIn(group, selection);
    let groupWeight = 0, groupCount = 0;
    for (let cell = groups.start[group]; cell < groups.end[group]; cell++) {
      if (column[cell] < firstColumn || column[cell] > lastColumn || latency[cell] < firstLatency ||
          latency[cell] > lastLatency || place[cell] < firstPlace || place[cell] > lastPlace)
        continue;
      groupWeight += weight[cell];
      groupCount += count[cell];
      addTo(grid, row[cell] * columns + column[cell], weight[cell], counts * count[cell]);
    }
    if (groupCount)
      visit(group, groupWeight, groupCount, counts);
  }
  return grid;
}

// This finds the cause that took the most of each row's time.
class MainCauses {
  constructor(rows) {
    this.causes = report ? members.cause.length : 1;
    this.weights = new Float64Array(rows * this.causes);
  }

  add(row, cause, weight) {
    this.weights[row * this.causes + cause] += weight;
  }

  of(row) {
    const weights = this.weights.subarray(row * this.causes, (row + 1) * this.causes);
    const most = Math.max(...weights);
    return most ? members.cause[weights.indexOf(most)].name : '';
  }
}

export function sumUp(selection) {
  const self = tally(boxes.count);
  const by = Object.fromEntries(DIMENSIONS.map(key => [key, tally(members[key].length)]));
  const causes = { fn: new MainCauses(data.functions.length), mapping: new MainCauses(members.mapping.length) };
  const latencies = scan(selection, 'latency', data.latency.rows, (group, weight, count, counts) => {
    addTo(self, groups.box[group], weight, counts * count);
    for (const key of DIMENSIONS) {
      const isPart = key === 'wait' || key === 'finding';
      addTo(by[key], groups[key][group], weight, (isPart ? countsIn(group, selection, key) : counts) * count);
    }
    causes.fn.add(boxes.fn[groups.box[group]], groups.cause[group], weight);
    causes.mapping.add(groups.mapping[group], groups.cause[group], weight);
  });
  const total = { value: self.value.slice(), count: self.count.slice() };
  for (let box = boxes.count - 1; box; box--) {
    total.value[boxes.caller[box]] += total.value[box];
    total.count[boxes.caller[box]] += total.count[box];
  }
  return { value: total.value[0], count: total.count[0], self, total, by, causes, latencies };
}

export const sumPlaces = (selection, mapping) =>
  scan({ ...selection, mapping }, 'place', members.mapping[mapping].rows, () => {});

// Marks the boxes that have no caller in the same function, so that recursion counts once.
function findOutermost() {
  const isOutermost = new Uint8Array(boxes.count), depths = new Uint32Array(data.functions.length);
  for (const todo = [0]; todo.length;) {
    const box = todo.pop();
    if (box < 0) {
      depths[boxes.fn[~box]]--;
      continue;
    }
    isOutermost[box] = !depths[boxes.fn[box]]++;
    todo.push(~box);
    boxes.callees[box].forEach(callee => todo.push(callee));
  }
  return isOutermost;
}

const outermost = findOutermost();

// The boxes below the root are threads' names, which are no functions.
export function sumFunctions({ self, total }) {
  const sums = { self: tally(data.functions.length), total: tally(data.functions.length) };
  for (let box = 1; box < boxes.count; box++) {
    if (!boxes.caller[box])
      continue;
    addTo(sums.self, boxes.fn[box], self.value[box], self.count[box]);
    if (outermost[box])
      addTo(sums.total, boxes.fn[box], total.value[box], total.count[box]);
  }
  return sums;
}
