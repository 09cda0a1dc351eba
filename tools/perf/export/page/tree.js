// SPDX-License-Identifier: GPL-2.0-only
// A flame graph is a tree of callees or of callers. Its nodes are made only as they are drawn, and have:
//   fn, value, count   the function, and its sums there
//   self               the part of the value that is in the function itself, in a tree of callees
//   children()         the nodes below it, in the order of their names
//   matched(marks)     the part of the value that has a match at the node or below it
import { functions, boxes } from './data.js';

const byName = (a, b) => functions[a.fn].name < functions[b.fn].name ? -1 : 1;

class CalleeNode {
  constructor(sums, box) {
    this.sums = sums;
    this.box = box;
    this.fn = boxes.fn[box];
    this.value = sums.total.value[box];
    this.count = sums.total.count[box];
    this.self = sums.self.value[box];
  }

  children() {
    return boxes.callees[this.box].filter(box => this.sums.total.value[box])
      .map(box => new CalleeNode(this.sums, box)).sort(byName);
  }

  matched(marks) {
    return marks.inward[this.box];
  }
}

// Each of its paths is at some box, with the sums of the box at which that path began.
class CallerNode {
  constructor(fn) {
    Object.assign(this, { fn, value: 0, count: 0, self: null, paths: [] });
  }

  add(box, value, count) {
    this.paths.push({ box, value, count });
    this.value += value;
    this.count += count;
  }

  // The paths of the root of all functions have not yet entered their first box.
  children() {
    const callers = new Map();
    for (const { box, value, count } of this.paths) {
      const next = this.fn ? boxes.caller[box] : box, fn = boxes.fn[next];
      if (!next)
        continue;
      if (!callers.has(fn))
        callers.set(fn, new CallerNode(fn));
      callers.get(fn).add(next, value, count);
    }
    return [...callers.values()].sort(byName);
  }

  matched(marks) {
    return this.paths.reduce((sum, path) => sum + (marks.outward[path.box] ? path.value : 0), 0);
  }
}

// With recursion, time belongs to the innermost call of the function.
function callersOf(sums, fn) {
  const root = new CallerNode(fn), value = sums.self.value.slice(), count = sums.self.count.slice();
  for (let box = boxes.count - 1; box; box--) {
    if (!fn || boxes.fn[box] === fn) {
      if (value[box])
        root.add(box, value[box], count[box]);
    } else {
      value[boxes.caller[box]] += value[box];
      count[boxes.caller[box]] += count[box];
    }
  }
  return root;
}

export const growTree = (sums, callers) =>
  callers === null ? new CalleeNode(sums, 0) : callersOf(sums, callers);

// `matches` is a set of functions. One match inside another counts once.
export function markMatches(sums, matches) {
  const inward = new Float64Array(boxes.count), outward = new Uint8Array(boxes.count);
  for (let box = 1; box < boxes.count; box++)
    outward[box] = matches.has(boxes.fn[box]) || outward[boxes.caller[box]];
  for (let box = boxes.count - 1; box; box--) {
    if (matches.has(boxes.fn[box]))
      inward[box] = sums.total.value[box];
    inward[boxes.caller[box]] += inward[box];
  }
  return { inward, outward };
}
