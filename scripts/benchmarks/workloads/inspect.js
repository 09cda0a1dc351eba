// SPDX-License-Identifier: GPL-2.0-only
/* eslint-env node */
// Builds, copies, compares and prints nested objects for twelve seconds.
const assert = require('assert');
const util = require('util');

function build(depth, seed) {
  if (!depth) return [seed, `leaf ${seed}`, new Date(seed * 1e9)][seed % 3];
  const children = [0, 1, 2].map((i) => build(depth - 1, (seed * 7 + i) % 1009));
  return seed % 2 ? children : { name: `node ${seed}`, children: new Map(children.entries()) };
}

for (let seed = 0; process.cpuUsage().user < 12e6; seed++) {
  const tree = build(5, seed);
  assert.deepStrictEqual(structuredClone(tree), tree);
  util.inspect(tree, { depth: null }).split('\n').sort();
  JSON.parse(JSON.stringify(tree));
}
