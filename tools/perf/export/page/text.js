// SPDX-License-Identifier: GPL-2.0-only
// Names come from outside. They reach the document only as text nodes, never as markup.
import { data, report, timeAt, latencyAt, placeAt } from './data.js';

export const byId = id => document.getElementById(id);

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className)
    node.className = className;
  node.append(...children);
  return node;
}

// After the page has been drawn again, the control with the same key gets the focus back.
export function button(className, key, action, ...children) {
  const node = element('button', className, ...children);
  node.dataset.key = key;
  node.addEventListener('click', action);
  return node;
}

export function formatTime(ns) {
  if (ns < 999.5)
    return ns > 0 ? `${Math.round(ns)} ns` : '0';
  const [unit, size] = ns < 999.5e3 ? ['µs', 1e3] : ns < 999.5e6 ? ['ms', 1e6] : ['s', 1e9];
  const value = ns / size;
  return `${value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${unit}`;
}

export function formatSize(bytes) {
  let unit = 0;
  for (; bytes >= 1024; unit++)
    bytes /= 1024;
  return `${Number(bytes.toPrecision(bytes < 1000 ? 3 : 4))}${'BKMGTPE'[unit]}`;
}

const countFormat = new Intl.NumberFormat('en-US');
export const formatCount = count => countFormat.format(count);
export const formatValue = data.unit === 'nanoseconds' ? formatTime : formatCount;
export const formatShare = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
export const NOUN = report ? 'fault' : 'sample';
export const counted = (count, noun = NOUN) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
export const fileName = path => path.slice(path.lastIndexOf('/') + 1);
export const sourceLine = ({ file, line }) => file ? `${fileName(file)}:${line}` : '';

// Each of these takes the first and the last cell of a range.
export const describeTime = ([first, last]) =>
  `${formatTime(timeAt(first))} to ${formatTime(timeAt(last + 1))} into the run`;
export const describeLatency = ([first, last]) =>
  `${formatTime(latencyAt(first))} to ${formatTime(latencyAt(last + 1))} each`;
export const describePlace = (mapping, [first, last]) =>
  `${mapping.is_file ? 'file offset' : 'address'} 0x${placeAt(mapping, first).toString(16)} ` +
  `to 0x${placeAt(mapping, last + 1).toString(16)}`;

// Without a text, this hides the tip. x and y are a place in the window.
export function showTip(text, x, y) {
  const tip = byId('tip');
  tip.hidden = !text;
  if (!text)
    return;
  tip.textContent = text;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const fitsBelow = y + 16 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(0, Math.min(x + 12, room))}px`;
  tip.style.top = `${y + (fitsBelow ? 16 : -8 - tip.offsetHeight)}px`;
}

// A long list shows its first items, and has a button for more.
export class Pager {
  constructor(key, shown, draw) {
    this.shown = shown;
    this.button = button('more', `more ${key}`, () => {
      this.shown *= 4;
      draw();
    });
  }

  take(items) {
    this.button.hidden = this.shown >= items.length;
    this.button.textContent = `Show more (${formatCount(this.shown)} of ${formatCount(items.length)})`;
    return items.slice(0, this.shown);
  }
}
