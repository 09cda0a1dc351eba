// SPDX-License-Identifier: GPL-2.0-only
// The heading and the tables. A column is [heading, key], and a format if it holds numbers.

const basename = path => path.slice(path.lastIndexOf('/') + 1);
const withShortBinaries = rows => rows.map(row => ({ ...row, binary: basename(row.binary ?? '') }));

function showTable(title, rows, columns) {
  const body = element('tbody');
  const cell = (tag, format, text) => element(tag, format && 'number', text);
  const list = pagedList(body, rows, 10, row => element('tr', '', ...columns.map(([, key, format]) =>
    cell('td', format, row[key] === null ? '?' : format ? format(row[key]) : row[key]))));
  const headings = columns.map(([heading, key, format]) => {
    const node = cell('th', format, heading);
    node.addEventListener('click', () => {
      rows.sort((a, b) => format ? b[key] - a[key] : String(a[key]).localeCompare(b[key]));
      headings.forEach(other => other.removeAttribute('aria-sort'));
      node.setAttribute('aria-sort', format ? 'descending' : 'ascending');
      list.draw();
    });
    return node;
  });
  byId('tables').append(element('section', '', element('div', 'bar', element('h2', '', title)),
    element('table', '', element('thead', '', element('tr', '', ...headings)), body), list.button));
}

function showFaultTables(faults) {
  const sums = [
    ['total', 'total_ns', formatTime], ['share', 'total_ns', ns => formatShare(ns, faults.total_ns)],
    ['faults', 'faults', formatCount], ['p50', 'p50_ns', formatTime], ['p99', 'p99_ns', formatTime],
    ['max', 'max_ns', formatTime],
  ];
  showTable('By function', withShortBinaries(faults.by_function),
    [...sums, ['function', 'name'], ['main cause', 'cause'], ['binary', 'binary']]);
  showTable('By mapping', faults.by_mapping, [...sums, ['mapping', 'name'], ['main cause', 'cause']]);
  showTable('By cause', faults.by_cause, [...sums, ['cause', 'name']]);
  showTable('Slowest faults', faults.slowest, [
    ['total', 'duration_ns', formatTime], ['running', 'running_ns', formatTime],
    ['blocked', 'blocked_ns', formatTime], ['preempted', 'preempted_ns', formatTime],
    ['at', 'start_ns', formatTime], ['thread', 'tid', String], ['command', 'comm'],
    ['cause', 'cause'], ['function', 'function'], ['address', 'address'],
  ]);
}

function showFaults(faults) {
  const run = faults.elapsed_ns - faults.overhead_ns;
  const threshold = faults.threshold_ns ? ` of ${formatTime(faults.threshold_ns)} or more` : '';
  byId('headline').textContent = `${counted(faults.faults, 'page fault')}${threshold} took ` +
    `${formatTime(faults.total_ns)}, ${formatShare(faults.total_ns, run)} of the ` +
    `${formatTime(run)} run`;
  byId('facts').textContent = [
    `p50 ${formatTime(faults.p50_ns)}`, `p99 ${formatTime(faults.p99_ns)}`,
    `max ${formatTime(faults.max_ns)}`, `${formatCount(faults.major)} major`,
    counted(faults.threads, 'thread'),
    `${faults.lost_is_estimate ? 'about ' : ''}${formatCount(faults.lost)} lost`,
    `${formatCount(faults.unfinished)} unfinished`,
    ...faults.stacks_dropped ? [`${counted(faults.stacks_dropped, 'stack')} dropped`] : [],
    ...faults.stacks_estimated ? [`${counted(faults.stacks_estimated, 'stack')} estimated`] : [],
    ...faults.stacks_truncated ? [`${counted(faults.stacks_truncated, 'stack')} truncated`] : [],
    faults.source === 'software' ? 'from software events' : 'from tracepoints',
    ...faults.kernel_mode === null ? ['user mode only'] : [],
  ].join(' · ');
  if (!faults.faults)
    return;
  byId('advice').textContent = `${faults.findings[0].evidence} ${faults.advice}`;
  showTimeline();
  showFaultTables(faults);
}

function showSamples() {
  const share = value => formatShare(value, data.total);
  byId('headline').textContent = `${counted(data.samples, 'sample')} of ${data.event}`;
  showTable('By function', withShortBinaries(data.functions), [
    ['self', 'self', formatValue], ['share', 'self', share], ['with callees', 'total', formatValue],
    ['share', 'total', share], ['samples', 'samples', formatCount], ['function', 'name'],
    ['binary', 'binary'],
  ]);
}

byId('command').textContent = byId('command').title =
  data.command.map((word, index) => index ? word : basename(word)).join(' ');
showFlame();
if (data.faults)
  showFaults(data.faults);
else
  showSamples();
document.title = `${byId('headline').textContent} · Faultline`;
