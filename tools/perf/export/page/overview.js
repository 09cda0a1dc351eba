// SPDX-License-Identifier: GPL-2.0-only
// The page opens with what the text report says, and a bar that shows the selection.
import { data, report, members, DIMENSIONS } from './data.js';
import { byId, element, button, formatTime, formatValue, formatShare, counted } from './text.js';
import { fileName, sourceLine, describeTime, describeLatency, describePlace } from './text.js';
import { state, change, toggle, isSelecting, NOTHING, SELECTORS } from './selection.js';

// As in the text, a later finding is shown only if it has this part of the time.
const MOST_FINDINGS = 3, LEAST_FINDING_SHARE = 0.1;

const paragraphs = (id, lines) => byId(id).append(...lines.map(line => element('p', '', ...withCode(line), ' ')));

// What stands between backquotes is to be typed.
function withCode(text) {
  return text.replace(/(\d) us\b/g, '$1 µs').split(/`([^`]+)`/)
    .map((piece, index) => index % 2 ? element('code', '', piece) : piece);
}

function choice(className, key, index, ...children) {
  const node = button(className, `${className} ${index}`, () => toggle(key, index), ...children);
  node.setAttribute('aria-pressed', state[key] === index);
  return node;
}

// A finding about the whole run, or about stalls outside faults, has no faults to select.
function findingCard(finding, sums) {
  const index = members.finding.findIndex(member => member.name === finding.id), hasFaults = 'mapping' in finding;
  const title = `${finding.id}${finding.inferred ? ' (inferred)' : ''}`, line = sourceLine(finding);
  const figures = [`${formatTime(finding.total_ns)}, ${formatShare(finding.total_ns, report.total_ns)}`,
    ...isSelecting() ? [`${formatValue(sums.by.finding.value[index])} selected`] : []].join('; ');
  return element('article', 'finding',
    element('h2', '', ...hasFaults ? [choice('name', 'finding', index, title), element('span', 'hint', figures)] : [title]),
    element('p', '', finding.evidence),
    element('p', 'hint', hasFaults ? `Code: ${finding.function}${line && ` at ${line}`}. Memory: ${finding.mapping}.` : ''),
    element('p', 'advice', ...withCode(finding.advice)));
}

function showWaits(sums) {
  const { value } = sums.by.wait;
  const waits = [...value.keys()].filter(index => value[index]).sort((a, b) => value[b] - value[a]);
  const swatch = index => element('span', `swatch ${members.wait[index].name}`);
  byId('wait-bar').replaceChildren(...waits.map(index => {
    const node = swatch(index);
    node.style.flexGrow = value[index] / sums.value;
    return node;
  }));
  byId('waits').replaceChildren(...waits.map(index => {
    const node = choice('wait', 'wait', index, swatch(index),
      `${members.wait[index].name} ${formatValue(value[index])} (${formatShare(value[index], sums.value)})`);
    node.dataset.value = value[index];
    return node;
  }));
}

function describeSelector(key) {
  if (DIMENSIONS.includes(key))
    return `${key} ${members[key][state[key]].name}`;
  if (key === 'place')
    return describePlace(members.mapping[state.mapping], state.place);
  return key === 'time' ? describeTime(state.time) : describeLatency(state.latency);
}

function showSelection(sums) {
  const chips = SELECTORS.filter(key => state[key] !== null)
    .map(key => button('chip', `chip ${key}`, () => change({ [key]: null }), describeSelector(key)));
  byId('selected').textContent = chips.length ?
    `Selected: ${counted(sums.count)}, ${formatValue(sums.value)}, ${formatShare(sums.value, data.total)} of all` :
    'Drag over a map, or click a name, and every view follows.';
  Object.assign(byId('selected').dataset, { count: sums.count, value: sums.value });
  byId('chips').replaceChildren(...chips, ...chips.length ? [button('', 'clear', () => change(NOTHING), 'Clear')] : []);
  byId('selection').classList.toggle('active', chips.length > 0);
}

export function showHeader() {
  const headline = report ? withCode(report.headline[0]).join('') : `${counted(data.samples)} of ${data.event}`;
  const filter = data.filter ? [`This is only the part with ${data.filter}.`] : [];
  byId('headline').textContent = headline;
  document.title = `${headline} · Faultline`;
  byId('command').textContent = byId('command').title =
    data.command.map((word, index) => index ? word : fileName(word)).join(' ');
  paragraphs('scope', report ? report.scope : filter);
  paragraphs('caveats', [...report ? report.caveats : [], ...data.notes]);
}

export function updateOverview(sums) {
  showSelection(sums);
  if (!report)
    return;
  byId('findings').replaceChildren(...report.findings.slice(0, MOST_FINDINGS)
    .filter((finding, index) => !index || finding.total_ns >= LEAST_FINDING_SHARE * report.total_ns)
    .map(finding => findingCard(finding, sums)));
  showWaits(sums);
}
