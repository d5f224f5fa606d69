import { messageFor } from './messages.js';
import { nameOf, SeatMap } from './seat-map.js';
import { watch } from './watch.js';

const REFRESH_MS = 1000;
const MAX_PICKED = 4;

const $ = (id) => document.getElementById(id);
const buyer = (sessionStorage.buyer ??= `buyer-${crypto.randomUUID().slice(0, 8)}`);
/** By name, the seats that the buyer has clicked on. */
const picked = new Map();
let show = await readShow();
let account = await call('account');
/** What the link to the waiting list last said. */
let standing = {};
let latestReading;
const seatMap = new SeatMap($('seats'), show.rows, pick);

async function readShow() {
  const response = await fetch('api/show');
  if (!response.ok) throw new Error(`The show could not be read: ${response.status}`);
  return response.json();
}

async function call(action, body = {}) {
  const headers = { 'Content-Type': 'application/json', 'X-Buyer': buyer };
  const response = await fetch(`api/${action}`, {
    method: 'POST',
    headers,
    body: JSON.stringify(body),
  });
  return response.json();
}

function say(text = '') {
  $('notice').textContent = text;
}

function describe({ lines: [{ seats, quantity }] }) {
  return seats ? seats.map(nameOf).join(', ') : `${quantity} × standing`;
}

function render() {
  const { hold, tickets } = account;
  const isSoldOut = show.available === 0;
  const isWaiting = standing.status === 'waiting';
  const own = [hold ?? [], tickets].flat().flatMap(({ lines }) => lines[0].seats ?? []);
  seatMap.update(show.rows, new Set([...picked.keys(), ...own.map(nameOf)]));
  $('phase').textContent = isSoldOut
    ? 'Sold out'
    : show.isPresale
      ? 'Presale'
      : `${show.available} left`;
  $('standing').textContent = `Standing room · ${show.standing} left`;

  $('choose').hidden = Boolean(hold) || isWaiting;
  $('presale').hidden = !show.isPresale;
  $('buying').hidden = isSoldOut;
  $('join').hidden = show.isPresale;
  $('hold-seats').textContent = picked.size
    ? `Hold ${[...picked.keys()].join(', ')}`
    : 'Best seats';
  $('line').hidden = !isWaiting;
  $('place').textContent = standing.position ? `Number ${standing.position}` : 'In the draw';

  $('hold').hidden = !hold;
  if (hold) {
    const leftMs = Math.max(Date.parse(hold.expiresAt) - Date.now(), 0);
    $('held').textContent = describe(hold);
    $('countdown').textContent = new Date(leftMs).toISOString().slice(15, 19);
  }
  $('tickets').hidden = tickets.length === 0;
  const items = tickets.map((order) =>
    Object.assign(document.createElement('li'), {
      textContent: `${describe(order)} · paid as ${order.reference}`,
    }),
  );
  $('bought').replaceChildren(...items);
}

async function refreshAccount() {
  const reading = (latestReading = call('account'));
  const fresh = await reading;
  // Answers may overtake each other, and an older one must not replace a newer.
  if (reading === latestReading && !fresh.reason) account = fresh;
  render();
}

function pick(seat) {
  if (!picked.delete(nameOf(seat)) && picked.size < MAX_PICKED) picked.set(nameOf(seat), seat);
  render();
}

/** Shows the purchase's place in line until it is decided. */
function untilDecided(jobUrl) {
  return new Promise((resolve) => {
    const onChange = ({ status, position, reason }) => {
      if (status === 'queued') return say(`One moment. You are number ${position} in line.`);
      stop();
      resolve(status === 'succeeded' ? {} : { reason: reason ?? status });
    };
    const stop = watch(jobUrl, onChange, () => resolve({ reason: 'unknown' }));
  });
}

async function hold(wish) {
  const code = (show.isPresale && $('code').value.trim()) || undefined;
  const answer = await call('hold', { ...wish, code, clickId: crypto.randomUUID() });
  const outcome = answer.jobUrl ? await untilDecided(answer.jobUrl) : answer;
  if (!outcome.reason || outcome.reason === 'seat_taken') picked.clear();
  return outcome;
}

function watchList() {
  const onChange = (view) => {
    const hasOnlyMoved = view.status === standing.status;
    standing = view;
    // A new place needs nothing from the shop's own server.
    if (hasOnlyMoved) return render();
    if (view.status === 'offered') say('It is your turn.');
    if (view.status === 'dropped') say(messageFor(view.reason));
    return refreshAccount();
  };
  watch(account.listUrl, onChange, () => refreshAccount().then(watchList));
}

/** The button is off while its action runs, so a double click does it once. */
function onClick(button, action) {
  button.onclick = async () => {
    button.disabled = true;
    const { reason } = await action().catch(() => ({ reason: 'unreachable' }));
    button.disabled = false;
    say(reason && messageFor(reason));
    await refreshAccount();
  };
}

const quantity = () => Number($('quantity').value);
const seatWish = () => (picked.size ? { seats: [...picked.values()] } : { quantity: quantity() });

onClick($('hold-seats'), () => hold({ variant: 'seated', ...seatWish() }));
onClick($('hold-standing'), () => hold({ variant: 'standing', quantity: quantity() }));
onClick($('pay'), () => call('pay', { orderId: account.hold.id, card: $('card').value }));
onClick($('release'), () => call('release', { orderId: account.hold.id }));
onClick($('join'), () => call('join', { quantity: quantity() }));
onClick($('leave'), () => call('leave'));
for (const button of document.querySelectorAll('[data-office]')) {
  button.onclick = () => call(`box-office/${button.dataset.office}`);
}

setInterval(async () => {
  show = await readShow().catch(() => show);
  const hasRunOut = account.hold && Date.parse(account.hold.expiresAt) < Date.now();
  if (!hasRunOut) return render();
  await refreshAccount();
  if (!account.hold) say(messageFor('expired'));
}, REFRESH_MS);
watchList();
render();
