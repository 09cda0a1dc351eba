// SPDX-License-Identifier: GPL-2.0-only
// Names come from outside. They reach the document only as text nodes, never as markup.

const byId = id => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className)
    node.className = className;
  node.append(...children);
  return node;
}

function formatTime(ns) {
  if (ns < 999.5)
    return ns ? `${Math.round(ns)} ns` : '0';
  const [unit, size] = ns < 999.5e3 ? ['µs', 1e3] : ns < 999.5e6 ? ['ms', 1e6] : ['s', 1e9];
  const value = ns / size;
  return `${value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${unit}`;
}

function formatSize(bytes) {
  let unit = 0;
  for (; bytes >= 1024; unit++)
    bytes /= 1024;
  return `${Number(bytes.toPrecision(bytes < 1000 ? 3 : 4))}${'BKMGTPE'[unit]}`;
}

const formatCount = count => count.toLocaleString('en-US');
const formatValue = data.unit === 'nanoseconds' ? formatTime : formatCount;
const formatShare = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

// describe(event) gives the text for what is under the pointer, or null.
function addTip(node, describe) {
  const tip = byId('tip');
  node.addEventListener('mouseleave', () => tip.hidden = true);
  node.addEventListener('mousemove', event => {
    const text = describe(event);
    tip.hidden = !text;
    tip.textContent = text;
    const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
    const below = event.clientY + 16 + tip.offsetHeight < innerHeight;
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, room))}px`;
    tip.style.top = `${event.clientY + (below ? 16 : -8 - tip.offsetHeight)}px`;
  });
}

// Fills `list` with the first few items, and gives a button for more and a way to draw it again.
function pagedList(list, items, first, render) {
  const button = element('button', 'more');
  let shown = first;
  function draw() {
    list.replaceChildren();
    for (const item of items.slice(0, shown))
      list.append(render(item));
    button.hidden = shown >= items.length;
    button.textContent = `Show more (${formatCount(shown)} of ${formatCount(items.length)})`;
  }
  button.addEventListener('click', () => {
    shown *= 4;
    draw();
  });
  draw();
  return { button, draw };
}
