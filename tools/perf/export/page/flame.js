// SPDX-License-Identifier: GPL-2.0-only
// Each box is followed by its callees. Only those wide enough to see become elements.

const ROW_PIXELS = 18;
const NARROWEST_PIXELS = 2;
const LABEL_PIXELS = 30;
const BOX_USER = 1, BOX_KERNEL = 2;

function boxColour({ name, kind }) {
  let hash = 0;
  for (let i = 0; i < name.length; i++)
    hash = (hash * 31 + name.charCodeAt(i)) % 1009;
  if (kind === BOX_USER)
    return `hsl(${14 + hash % 34} 90% 70%)`;
  return kind === BOX_KERNEL ? `hsl(${195 + hash % 25} 75% 74%)` : '#d0d4d9';
}

// Gives each box its caller, and the index that follows its last callee.
function readBoxes({ boxes, names }) {
  const open = [];
  return boxes.map(([name, kind, depth, start, value, samples], index) => {
    while (open.length > depth)
      open.pop().end = index;
    const box = { name: names[name], kind, depth, start, value, samples, index,
                  caller: open.at(-1), end: boxes.length };
    open.push(box);
    return box;
  });
}

// A name such as operator[] or f(int) is found as typed, and also as a pattern if it is one.
function matcher(typed) {
  const text = typed.toLowerCase();
  let pattern = null;
  try {
    pattern = new RegExp(typed, 'i');
  } catch {
    // It is only text.
  }
  return name => name.toLowerCase().includes(text) || pattern?.test(name);
}

class Flame {
  constructor(node) {
    this.node = node;
    this.boxes = readBoxes(data.flame);
    this.focus = this.boxes[0];
    this.matches = new Set();
    node.addEventListener('click', event => event.target.box && this.zoom(event.target.box));
    addTip(node, event => event.target.box && this.describe(event.target.box));
    addEventListener('resize', () => this.draw());
    this.draw();
  }

  describe(box) {
    return `${box.name}\n${formatValue(box.value)}, ${formatShare(box.value, data.total)} of all, ` +
      counted(box.samples, data.faults ? 'fault' : 'sample');
  }

  zoom(box) {
    this.focus = box;
    byId('reset').disabled = !box.caller;
    this.draw();
  }

  // Gives the value under the boxes that match. One inside another counts once.
  search(typed) {
    let value = 0;
    this.matches = new Set(typed ? data.flame.names.filter(matcher(typed)) : []);
    for (let i = 1; i < this.boxes.length;) {
      const box = this.boxes[i];
      const matches = this.matches.has(box.name);
      value += matches ? box.value : 0;
      i = matches ? box.end : i + 1;
    }
    this.draw();
    return value;
  }

  render(box, left, width) {
    const node = element('div', 'box', box.name);
    node.box = box;
    node.classList.toggle('narrow', width * this.pixels < LABEL_PIXELS);
    node.classList.toggle('caller', box.depth < this.focus.depth);
    node.classList.toggle('match', box.depth > 0 && this.matches.has(box.name));
    Object.assign(node.style, { left: `${100 * left}%`, width: `${100 * width}%`,
                                top: `${box.depth * ROW_PIXELS}px`, background: boxColour(box) });
    return node;
  }

  draw() {
    const { focus } = this;
    this.pixels = this.node.clientWidth;
    const narrowest = focus.value * NARROWEST_PIXELS / this.pixels;
    const nodes = document.createDocumentFragment();
    let deepest = focus.depth;
    for (let box = focus; box; box = box.caller)
      nodes.prepend(this.render(box, 0, 1));
    for (let i = focus.index + 1; i < focus.end;) {
      const box = this.boxes[i];
      if (!box.value || box.value < narrowest) {
        i = box.end;
        continue;
      }
      nodes.append(this.render(box, (box.start - focus.start) / focus.value, box.value / focus.value));
      deepest = Math.max(deepest, box.depth);
      i++;
    }
    this.node.style.height = `${(deepest + 1) * ROW_PIXELS}px`;
    this.node.replaceChildren(nodes);
  }
}

function showFlame() {
  const flame = new Flame(byId('flame'));
  const search = byId('search');
  function find() {
    const value = flame.search(search.value);
    byId('matched').textContent =
      search.value && `Matched ${formatValue(value)}, ${formatShare(value, data.total)}`;
  }
  search.addEventListener('input', find);
  byId('reset').addEventListener('click', () => flame.zoom(flame.boxes[0]));
  addEventListener('keydown', event => {
    if (event.key === '/' && event.target !== search) {
      event.preventDefault();
      search.focus();
    } else if (event.key === 'Escape') {
      search.value = '';
      find();
      flame.zoom(flame.boxes[0]);
    }
  });
  byId('flame-title').textContent = `Flame graph of ${data.title}`;
  if (data.flame.narrowest)
    byId('flame-note').textContent = `Callees under ${formatValue(data.flame.narrowest)} ` +
      'count in their callers, but have no box, and search does not find them.';
}
