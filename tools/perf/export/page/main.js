// SPDX-License-Identifier: GPL-2.0-only
// This makes the views, and draws them again whenever the selection changes.
import { data, report } from './data.js';
import { byId } from './text.js';
import { state, change, follow, NOTHING, SELECTORS } from './selection.js';
import { sumUp } from './sums.js';
import { Flame } from './flame.js';
import { Plots, darkMode } from './plots.js';
import { Tables } from './tables.js';
import { Slowest } from './slowest.js';
import { showHeader, updateOverview } from './overview.js';

// Escape undoes one thing at a time.
function pressAnywhere(event) {
  if (event.key === '/' && event.target !== byId('search')) {
    event.preventDefault();
    byId('search').focus();
  } else if (event.key === 'Escape') {
    event.preventDefault();
    change(state.search ? { search: '' } : state.zoom.length ? { zoom: [] } : NOTHING);
  }
}

function keepingFocus(draw) {
  const { key } = document.activeElement.dataset;
  draw();
  if (key && document.activeElement === document.body) {
    const same = [...document.querySelectorAll('[data-key]')].find(node => node.dataset.key === key);
    (same || byId('selection')).focus({ preventScroll: true });
  }
}

function showViews(whole) {
  const flame = new Flame();
  const views = [{ update: updateOverview }, new Tables(), ...report ? [new Slowest()] : [],
    ...report || data.time.columns > 1 ? [new Plots(whole)] : []];
  let sums = whole;

  function draw(changed) {
    keepingFocus(() => {
      const selects = changed.some(key => SELECTORS.includes(key));
      sums = selects ? sumUp(state) : sums;
      flame.update(sums);
      if (selects)
        views.forEach(view => view.update(sums));
    });
  }

  byId('views').hidden = false;
  follow(draw);
  addEventListener('keydown', pressAnywhere);
  addEventListener('resize', () => flame.draw());
  darkMode.addEventListener('change', () => draw(SELECTORS));
}

showHeader();
if (data.samples)
  showViews(sumUp(NOTHING));
else
  updateOverview(sumUp(NOTHING));
