// SPDX-License-Identifier: GPL-2.0-only
// All views share one selection, which lives in the URL together with the flame graph's state.
import { data, functions, members, DIMENSIONS } from './data.js';

// A range is its first and last cell, and a dimension has the number of a member. null is all.
const RANGES = ['time', 'latency', 'place'];
export const SELECTORS = [...DIMENSIONS, ...RANGES];
export const NOTHING = Object.fromEntries(SELECTORS.map(key => [key, null]));

// callers is the function whose callers are shown, 0 for those of all, or null to show callees.
// zoom lists the functions on the way to the box that fills the graph.
export const state = { ...NOTHING, callers: null, zoom: [], search: '', pattern: false };

export const isSelecting = () => SELECTORS.some(key => state[key] !== null);

let onChange;

function toHash() {
  const words = new URLSearchParams();
  for (const key of SELECTORS.filter(each => state[each] !== null))
    words.set(key, RANGES.includes(key) ? state[key].join('-') : members[key][state[key]].name);
  if (state.callers !== null)
    words.set('callers', state.callers);
  if (state.zoom.length)
    words.set('zoom', state.zoom.join('.'));
  if (state.search)
    words.set('search', state.search);
  if (state.pattern)
    words.set('pattern', 1);
  return `#${words}`;
}

function readRange(text, cellCount) {
  const range = /^\d+-\d+$/.test(text) && text.split('-').map(Number);
  return range && range[0] <= range[1] && range[1] < cellCount ? range : null;
}

// Whatever this page does not have, as in a link to another page, is left out.
function readHash() {
  const words = new URLSearchParams(location.hash.slice(1));
  const isFunction = text => /^\d+$/.test(text) && text < functions.length;
  for (const key of DIMENSIONS) {
    const index = members[key].findIndex(member => member.name === words.get(key));
    state[key] = index < 0 ? null : index;
  }
  state.time = readRange(words.get('time'), data.time.columns);
  state.latency = readRange(words.get('latency'), data.latency.rows);
  state.place = readRange(words.get('place'), (members.mapping[state.mapping] || {}).rows);
  state.callers = isFunction(words.get('callers')) ? Number(words.get('callers')) : null;
  state.zoom = (words.get('zoom') || '').split('.').filter(isFunction).map(Number);
  state.search = words.get('search') || '';
  state.pattern = words.has('pattern');
  onChange(SELECTORS);
}

// The back button undoes a change, except for typing.
export function change(changes) {
  if ('mapping' in changes)
    state.place = null;
  Object.assign(state, changes);
  history['search' in changes ? 'replaceState' : 'pushState'](null, '', toHash());
  onChange(Object.keys(changes));
}

export const toggle = (key, index) => change({ [key]: state[key] === index ? null : index });

// Calls draw() now and after every change, with the keys that may have changed.
export function follow(draw) {
  onChange = draw;
  addEventListener('hashchange', readHash);
  readHash();
}
