// SPDX-License-Identifier: GPL-2.0-only
// A search is for literal text, unless the user asks for a pattern. Case does not matter.
import { functions } from './data.js';

const PATIENCE_MS = 2000;
const names = functions.map(fn => fn.name), lowerNames = names.map(name => name.toLowerCase());

// Some patterns take for ever, so they run in a worker, which can be stopped.
function serveMatches() {
  onmessage = ({ data: { pattern, texts } }) => postMessage(texts.map(text => pattern.test(text)));
}

const workerUrl = URL.createObjectURL(new Blob([`(${serveMatches})()`], { type: 'text/javascript' }));
let stopWorker = () => {};

function matchPattern(pattern, answer) {
  const worker = new Worker(workerUrl);
  const timer = setTimeout(() => {
    stopWorker();
    answer([], 'That pattern takes too long.');
  }, PATIENCE_MS);
  stopWorker = () => {
    clearTimeout(timer);
    worker.terminate();
  };
  worker.onmessage = event => {
    stopWorker();
    answer(event.data, '');
  };
  worker.postMessage({ pattern, texts: names });
}

// Calls done(matches, problem) with a set of functions, now or later. A later search replaces this one.
export function search(text, isPattern, done) {
  const answer = (found, problem) => done(new Set([...found.keys()].filter(fn => fn && found[fn])), problem);
  let pattern;
  stopWorker();
  if (!text || !isPattern) {
    const lowerText = text.toLowerCase();
    answer(text ? lowerNames.map(name => name.includes(lowerText)) : [], '');
    return;
  }
  try {
    pattern = new RegExp(text, 'i');
  } catch (error) {
    answer([], error.message);
    return;
  }
  answer([], 'Searching…');
  matchPattern(pattern, answer);
}
