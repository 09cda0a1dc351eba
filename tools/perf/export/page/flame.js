// SPDX-License-Identifier: GPL-2.0-only
// This draws the flame graph. Only the boxes that are wide enough to see become elements, and matches.
import { data, functions } from './data.js';
import { byId, element, formatValue, formatShare, counted, showTip } from './text.js';
import { state, change, isSelecting } from './selection.js';
import { growTree, markMatches } from './tree.js';
import { search } from './search.js';

const ROW_PIXELS = 18, NARROWEST_PIXELS = 3, LABEL_PIXELS = 30;
const MOST_SLIVERS = 400;
const BOX_USER = 1, BOX_KERNEL = 2;

function boxColour({ name, kind }) {
  let hash = 0;
  for (let i = 0; i < name.length; i++)
    hash = (hash * 31 + name.charCodeAt(i)) % 1009;
  if (kind === BOX_USER)
    return `hsl(${14 + hash % 34} 90% 70%)`;
  return kind === BOX_KERNEL ? `hsl(${195 + hash % 25} 75% 74%)` : '#d0d4d9';
}

// A place is a node of the tree, with where it is drawn. Its left and width are shares of the graph.
const placeBelow = (above, node, left, width) =>
  ({ above, node, left, width, depth: above ? above.depth + 1 : 0 });
const pathTo = place => place.above ? [...pathTo(place.above), place.node.fn] : [];

export class Flame {
  constructor() {
    this.view = byId('flame');
    this.matches = new Set();
    this.listenToBoxes();
    this.listenToControls();
    if (data.narrowest)
      byId('flame-note').textContent = `To keep the page small, a call path under ${formatValue(data.narrowest)} ` +
        'shows only its innermost function. The callers that it leaves out are [small callees].';
  }

  listenToBoxes() {
    const { view } = this;
    const tell = (box, x, y) => showTip(box.place && this.describe(box.place.node), x, y);
    view.addEventListener('click', ({ target }) => target.place && change({ zoom: pathTo(target.place) }));
    view.addEventListener('pointermove', event => tell(event.target, event.clientX, event.clientY));
    view.addEventListener('focusin', ({ target }) => {
      const { left, bottom } = target.getBoundingClientRect();
      tell(target, left, bottom - 12);
    });
    for (const kind of ['pointerleave', 'focusout'])
      view.addEventListener(kind, () => showTip(null));
    view.addEventListener('keydown', event => this.press(event));
  }

  listenToControls() {
    byId('search').addEventListener('input', ({ target }) => change({ search: target.value }));
    byId('pattern').addEventListener('change', ({ target }) => change({ pattern: target.checked }));
    byId('reset').addEventListener('click', () => change({ zoom: [] }));
    byId('callees').addEventListener('click', () => change({ callers: null, zoom: [] }));
    byId('callers').addEventListener('click', () => change({ callers: this.focus.node.fn, zoom: [] }));
  }

  press(event) {
    const from = event.target.place;
    if (!from)
      return;
    const row = this.places.filter(place => place.depth === from.depth).sort((a, b) => a.left - b.left);
    const below = this.places.filter(place => place.above === from).sort((a, b) => b.width - a.width);
    const moves = { ArrowUp: from.above, ArrowDown: below[0],
      ArrowLeft: row[row.indexOf(from) - 1], ArrowRight: row[row.indexOf(from) + 1] };
    if (event.key === 'Enter' || event.key === ' ')
      event.target.click();
    else if (!(event.key in moves))
      return;
    else if (moves[event.key] && moves[event.key].box)
      moves[event.key].box.focus();
    event.preventDefault();
  }

  describe(node) {
    const share = value => `${formatValue(value)} (${formatShare(value, this.sums.value)})`;
    const figures = node.self === null ? `${share(node.value)} on this path` :
      `total ${share(node.value)}, self ${share(node.self)}`;
    return `${functions[node.fn].name}\n${figures}, ${counted(node.count)}`;
  }

  update(sums) {
    const wanted = JSON.stringify([state.search, state.pattern]), isNew = wanted !== this.searched;
    this.sums = sums;
    this.searched = wanted;
    byId('search').value = state.search;
    byId('pattern').checked = state.pattern;
    if (!isNew) {
      this.draw();
      return;
    }
    search(state.search, state.pattern, (matches, problem) => {
      Object.assign(this, { matches, problem });
      this.draw();
      this.scrollToMatch();
    });
  }

  scrollToMatch() {
    const widest = this.places.filter(place => place.isMatch).sort((a, b) => b.width - a.width)[0];
    if (widest)
      this.view.scrollTop = widest.box.offsetTop - this.view.clientHeight / 2;
  }

  // A zoom goes as far along its path as the selection has left of it.
  findFocus() {
    let place = placeBelow(null, growTree(this.sums, state.callers), 0, 1);
    for (const fn of state.zoom) {
      const node = place.node.children().find(child => child.fn === fn);
      if (!node)
        break;
      place = placeBelow(place, node, 0, 1);
    }
    return place;
  }

  // A match that is too narrow to see is drawn as a sliver, without the boxes that lead to it.
  layOut(marks) {
    const { focus } = this, narrowest = NARROWEST_PIXELS / this.pixels, taken = new Set();
    const places = [];
    for (let place = focus.above; place; place = place.above)
      places.unshift(place);
    for (const todo = [focus]; todo.length;) {
      const place = todo.pop(), isWide = place.width >= narrowest;
      const spot = `${place.depth} ${Math.floor(place.left / narrowest)}`;
      let { left } = place;
      place.isMatch = this.matches.has(place.node.fn);
      if (isWide || (place.isMatch && taken.size < MOST_SLIVERS && !taken.has(spot) && taken.add(spot)))
        places.push(place);
      if (!isWide && (place.isMatch || taken.size >= MOST_SLIVERS))
        continue;
      for (const node of place.node.children()) {
        const width = node.value / focus.node.value;
        if (width >= narrowest || (marks && node.matched(marks)))
          todo.push(placeBelow(place, node, left, width));
        left += width;
      }
    }
    return places;
  }

  render(place) {
    const fn = functions[place.node.fn], isNarrow = place.width * this.pixels < LABEL_PIXELS;
    const box = element('div', 'box', fn.name);
    box.classList.toggle('narrow', isNarrow);
    box.classList.toggle('above', place.depth < this.focus.depth);
    box.classList.toggle('match', Boolean(place.isMatch));
    box.style.cssText = `left:${100 * place.left}%;width:${100 * place.width}%;` +
      `top:${place.depth * ROW_PIXELS}px;background:${boxColour(fn)}`;
    box.setAttribute('role', 'button');
    box.tabIndex = place === this.focus ? 0 : -1;
    box.place = place;
    place.box = box;
    return box;
  }

  showMatched(marks) {
    const { node, above } = this.focus, value = marks ? node.matched(marks) : 0;
    const whole = above || state.callers ? functions[node.fn].name : isSelecting() ? 'the selection' : 'all';
    byId('matched').dataset.value = value;
    byId('matched').textContent = state.search &&
      (this.problem || `Matched ${formatValue(value)}, ${formatShare(value, node.value)} of ${whole}`);
  }

  draw() {
    const marks = this.matches.size ? markMatches(this.sums, this.matches) : null;
    const hadFocus = this.view.contains(document.activeElement), boxes = document.createDocumentFragment();
    this.pixels = this.view.clientWidth;
    this.focus = this.findFocus();
    this.places = this.layOut(marks);
    this.places.forEach(place => boxes.append(this.render(place)));
    this.view.style.height = `${this.places.reduce((most, place) => Math.max(most, place.depth + 1), 0) * ROW_PIXELS}px`;
    this.view.replaceChildren(boxes);
    if (hadFocus)
      this.focus.box.focus();

    byId('flame-title').textContent = state.callers === null ? `Flame graph of ${data.title}` :
      `Callers of ${state.callers ? functions[state.callers].name : 'every function'}`;
    byId('callees').setAttribute('aria-pressed', state.callers === null);
    byId('callers').setAttribute('aria-pressed', state.callers !== null);
    byId('reset').disabled = !this.focus.above;
    this.showMatched(marks);
  }
}
