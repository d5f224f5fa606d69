/* global document, location */
import { render } from '../dom.js';
import { get, post, useKey } from './api.js';
import { showCharts } from './charts.js';
import { failedDeliveries, showMailbox } from './deliveries.js';
import { failedJobs, followJob } from './jobs.js';
import { healthOf, showLanes } from './lanes.js';
import { coupons, items } from './stock.js';
import { pill, reporting } from './widgets.js';

const LIVE_MS = 1000;
const SLOW_MS = 3000;
const NOT_A_KEY = 'That is not a key of this deployment.';
const KEY_FAULTS = { 401: NOT_A_KEY, 403: 'That is an API key. The console needs an admin key.' };

const element = (id) => document.getElementById(id);

/** Each part has a loop of its own, so that one slow store holds up no other part. */
async function keepFresh(restMs, refresh) {
  for (;;) {
    if (!document.hidden) await refresh();
    await new Promise((resolve) => setTimeout(resolve, restMs));
  }
}

async function showOverview() {
  try {
    const overview = await get('overview');
    render(element('health'), healthOf(overview));
    showCharts(overview);
    showLanes(overview);
    element('console').classList.remove('stale');
  } catch (error) {
    if (error.status in KEY_FAULTS) return location.reload();
    render(element('health'), pill('bad', error.message));
    element('console').classList.add('stale');
  }
}

async function signIn(typed) {
  const key = typed.trim().replace(/^bearer\s+/i, '');
  if (!/^[!-~]+$/.test(key)) throw new Error(NOT_A_KEY);
  useKey(key);
  const { dev } = await get('overview');
  element('sign-in').remove();
  element('console').hidden = false;
  element('sample-sale').hidden = element('mailbox').hidden = !dev;
  void keepFresh(LIVE_MS, showOverview);
  void keepFresh(LIVE_MS, followJob);
  for (const list of [items, coupons]) void keepFresh(LIVE_MS, () => list.refresh());
  for (const list of [failedJobs, failedDeliveries]) void keepFresh(SLOW_MS, () => list.refresh());
  if (dev) void keepFresh(SLOW_MS, showMailbox);
}

element('sign-in').addEventListener('submit', (event) => {
  event.preventDefault();
  const [button, fault] = ['button', '.fault'].map((part) => event.target.querySelector(part));
  button.disabled = true;
  signIn(element('key').value).catch((error) => {
    fault.textContent = KEY_FAULTS[error.status] ?? error.message;
    button.disabled = false;
  });
});

element('sign-out').addEventListener('click', () => location.reload());

element('sample-sale').onclick = reporting(async () => {
  const { seconds } = await post('dev/sample-sale');
  return `The sale is open. A crowd will be buying for ${seconds} seconds.`;
});
