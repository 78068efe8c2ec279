import { DAY_STATES } from './calendar.ts';

/** Each state has a sign of its own, so that none is told by colour alone. Worst first. */
export const MARKS = [
  { name: 'hidden', bit: DAY_STATES.hidden, sign: '✕', meaning: 'queries miss some files' },
  { name: 'doubled', bit: DAY_STATES.doubled, sign: '2', meaning: 'some are read twice' },
  { name: 'unknown', bit: DAY_STATES.unknown, sign: '?', meaning: 'could not be listed' },
  { name: 'visible', bit: DAY_STATES.visible, sign: '•', meaning: 'read once' },
  { name: 'empty', bit: 0, sign: '', meaning: 'no data' },
];

/** Runs in the browser. A calendar is drawn when its table is opened, as thousands of them would stall the page. */
export const SCRIPT = `
const marks = ${JSON.stringify(MARKS)};
const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));

function drawMonth(calendar, [month, days]) {
  const grid = add(calendar, 'div', { className: 'month' });
  const first = new Date(month + '-01');
  add(grid, 'b', { textContent: first.toLocaleDateString('en', { month: 'long', year: 'numeric', timeZone: 'UTC' }) });
  for (const textContent of 'MTWTFSS') add(grid, 'span', { textContent, className: 'dim', ariaHidden: 'true' });
  [...days].forEach((day, at) => {
    const cell = add(grid, 'i');
    if (at === 0) cell.style.gridColumnStart = ((first.getUTCDay() + 6) % 7) + 1;
    if (day === ' ') return;
    const held = marks.filter(({ bit }) => (day === '0' ? bit === 0 : bit & parseInt(day, 16)));
    const title = month + '-' + String(at + 1).padStart(2, '0') + ': ' + held.map(({ name }) => name).join(', ');
    Object.assign(cell, { className: held[0].name, textContent: held[0].sign, title, role: 'img' });
  });
}

function draw(table) {
  const calendar = table.querySelector('.calendar:empty');
  if (calendar) for (const month of JSON.parse(calendar.dataset.months)) drawMonth(calendar, month);
}
document.addEventListener('toggle', ({ target }) => draw(target), true);
document.querySelectorAll('details[open]').forEach(draw);

const [filter, troubled, shown] = ['filter', 'troubled', 'shown'].map((id) => document.getElementById(id));
const tables = [...document.querySelectorAll('details')].map((element) => ({
  element,
  text: [...element.querySelectorAll('summary *, .finding > :first-child')].map((part) => part.textContent).join(' ').toLowerCase(),
}));
document.addEventListener('input', () => {
  const words = filter.value.toLowerCase().split(/\\s+/);
  for (const { element, text } of tables)
    element.hidden = (troubled.checked && element.className !== 'troubled') || !words.every((word) => text.includes(word));
  shown.textContent = tables.filter(({ element }) => !element.hidden).length.toLocaleString('en') + ' shown';
});

document.addEventListener('click', async ({ target }) => {
  if (!target.matches('button')) return;
  const command = target.previousElementSibling;
  getSelection().selectAllChildren(command);
  await navigator.clipboard.writeText(command.textContent);
  target.textContent = 'Copied';
});
`;
