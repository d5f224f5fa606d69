import { defineOperation, defineTask, retryLater, succeed, z } from '../../../../index';
import { sharedBrowser } from '../../../support/browser';
import { ADMIN_KEY } from '../../../support/caller';
import { proxied } from '../../../support/proxied';
import { sharedStack } from '../../../support/stack';
import { range, until } from '../../../support/until';
import { countParked } from '../../../support/waiting';
import { ConsolePage } from './page';

const schema = z.object({ tenant: z.string(), n: z.int().default(0) });
const common = { schema, keys: ({ tenant, n }) => `${tenant}:${n}`, group: ({ tenant }) => tenant };

let broken = true;
const booked = [];
const refund = defineOperation({ ...common, name: 'refund', handle: async () => succeed() });
const operations = [
  refund,
  defineOperation({
    ...{ ...common, name: 'book', ledger: { read: async () => ({}), changes: () => [] } },
    decide(_state, { input }) {
      if (broken) throw new Error('The books are closed');
      booked.push(input.tenant);
      return succeed();
    },
  }),
  defineTask({
    ...{ ...common, name: 'payout', attempts: 1 },
    run: () => Promise.reject(new Error('The bank refused')),
    onFailure: (job) => void job.enqueue(refund, job.input),
  }),
  defineTask({
    ...{ ...common, name: 'sync', groupConcurrency: 1, backoffMs: 3_600_000 },
    rateLimit: { count: 10, perMs: 60_000, perGroup: true },
    async run({ input }) {
      if (input.tenant === 'throttled') return retryLater(3_600_000, { all: true });
      throw new Error('The CRM is away');
    },
  }),
  defineTask({
    ...{ name: 'report', schema: z.object({}), keys: () => 'report', run: async () => undefined },
    schedule: { cron: '0 3 29 2 *', timeZone: 'Europe/Berlin' },
  }),
];

const open = sharedBrowser();
const t = sharedStack({ operations });

const visit = async (address, api = t.api) =>
  new ConsolePage(await open(`${api.url}/console${address}`)).signIn();
const submit = (type, inputs, headers = {}) =>
  t.api.accept('/v1/jobs', { jobs: inputs.map((input) => ({ type, input })) }, headers);
const focused = (ui) =>
  ui.page.evaluate('document.activeElement.ariaLabel ?? document.activeElement.innerText');

test('the failed jobs of one group are resubmitted at once, over several calls', async () => {
  const inputs = [...range(501).map(() => ({ tenant: 'acme' })), { tenant: 'other' }];
  await submit('book', inputs);
  const failed = `select from keylane.jobs where type = 'book' and status = 'failed'`;
  await until(async () => (await t.stack.sql(failed)).length === inputs.length, 80_000);
  broken = false;
  const ui = await visit('#/jobs');
  await ui.shows('.matching', /502 jobs\s+501 book of acme\s+1 book of other/);
  await ui.follow('501 book of acme');
  await ui.shows('.matching', /^501 jobs/);
  expect(await ui.page.getByLabel('Whole group').inputValue()).toBe('acme');
  await ui.press('Resubmit all that match');
  await ui.shows('dialog h2', 'Resubmit all failed jobs of the type book in the group acme');
  await ui.send();
  await ui.tells('Queued 501 jobs again.');
  await until(() => booked.length === 501);
  expect(booked).not.toContain('other');
  await ui.press('Resubmit all that match');
  await ui.send();
  await ui.tells('No job was queued again. Left out: 501 already resubmitted.');
});

test('a payout that was refunded is resubmitted only with the box ticked', async () => {
  const { id } = await t.api.run('/v1/operations/payout', { tenant: 'paid' });
  const ui = await visit(`#/jobs/${id}`);
  await ui.press(/^Resubmit payout/);
  await ui.send();
  await ui.refuses('Tick the box');
  await ui.page.getByLabel('Run it again all the same').check();
  await ui.send();
  await ui.shows('main', 'Already resubmitted');
});

test('tasks that rest are no trouble; their limits and groups are shown, and a group is cancelled', async () => {
  await submit('sync', [
    { tenant: 'away' },
    { tenant: 'away' },
    ...range(3).map((n) => ({ tenant: 'throttled', n })),
  ]);
  await until(async () => (await t.api.get('/v1/tasks')).data.at(-1).resting === 2);
  const ui = await visit('#/tasks');
  await ui.shows(
    '[aria-label=Limits]',
    /sync\s+10 starts in 60 s for each group; 1 at once in a group; 20 at once in a worker\s+0\s+2\s+3/,
  );
  await ui.shows(
    '[aria-label=Groups]',
    /throttled\s+sync\s+\S+\s+0\s+1\s+2\s+held until.*away\s+sync\s+\S+\s+0\s+1\s+1/s,
  );
  await ui.shows(
    '[aria-label=Schedules]',
    /report\s+0 3 29 2 \*\s+Europe\/Berlin\s+None yet\s+Feb 29/,
  );
  expect(await ui.page.locator('.health').innerText()).not.toMatch('stuck');

  await ui.follow('away');
  await ui.shows('tbody', /It rests until .*The CRM is away.*It is behind 1 on away:0/s);
  await ui.page.locator('tbody a').last().click();
  await ui.page.locator('.facts div', { hasText: 'First in its line' }).getByRole('link').click();
  await ui.shows('.facts', /Cause\s+It rests until/);
  await ui.follow('Jobs');
  await ui.follow('Parked keys');
  await ui.shows('tbody', /away:0\s+retrying/);
  await ui.follow('Stuck');
  await ui.shows('main', 'No job is stuck');

  await ui.search('away:0');
  await ui.press('Cancel all that match');
  await ui.shows('dialog h2', 'Cancel all parked jobs on the key away:0');
  await ui.send();
  await ui.tells('Cancelled 2 jobs.');
  expect(await countParked(t.stack, `type = 'sync'`)).toBe(3);
});

test('a job that waits by way of another key leads to the stuck job at the root', async () => {
  for (const sku of ['root', 'far']) await t.api.run('/v1/items', { sku, stock: 9 });
  const lock = await t.stack.stores.db.transaction();
  try {
    await lock.raw(`select from keylane.stock where sku = 'root' for update`);
    const root = await t.api.accept('/v1/purchases', { sku: 'root', userId: 1 });
    await t.api.accept('/v1/checkouts', { userId: 2, lines: [{ sku: 'root' }, { sku: 'far' }] });
    const far = await t.api.accept('/v1/purchases', { sku: 'far', userId: 3 });
    const ui = await visit(`#/jobs/${far.id}`);
    await ui.shows(
      '.facts',
      /Stuck job\s+purchase on item:root: .*lock.* It holds up 2 jobs on 2 keys/,
    );
    await ui.follow('purchase');
    await ui.shows('h1', root.id);
    await ui.follow('Jobs');
    await ui.follow('Stuck');
    await ui.shows('tbody', /purchase\s+item:root\s+.*lock.*\s+2\s+2\s+Fail/);
  } finally {
    await lock.rollback();
  }
});

test('failed jobs open while Redis is down', async () => {
  const proxy = await proxied(t.stack, t.stack.env.REDIS_URL);
  const api = await t.stack.api({ env: { REDIS_URL: proxy.url }, operations });
  await proxy.stop();
  const ui = await visit('#/jobs?group=other', api);
  await ui.follow('book');
  await ui.shows('main', /Cause\s+The books are closed.*"tenant": "other"/s);
});

test('the focus stays in place after Pause all, Next and Cancel', async () => {
  const runAt = { 'keylane-run-at': new Date(Date.now() + 3_600_000).toISOString() };
  for (const n of range(21))
    await t.api.accept('/v1/operations/book', { tenant: 'later', n }, runAt);
  const ui = await visit('#/jobs?show=scheduled');
  const enter = (name) => ui.button(name).press('Enter');
  const confirm = () => ui.page.locator('dialog button.primary').press('Enter');
  for (const [before, after] of [
    ['Pause all', 'Resume all'],
    ['Resume all', 'Pause all'],
  ]) {
    await enter(before);
    await confirm();
    await ui.shows('.bar .actions', new RegExp(`^${after}$`));
    await ui.page.getByRole('dialog').waitFor({ state: 'detached' });
    expect(await focused(ui)).toBe(after);
  }
  for (const [button, page] of [
    ['Next', 'Page 2'],
    ['Previous', 'Page 1'],
  ]) {
    await enter(`${button} page of scheduled jobs`);
    await ui.shows('.list', new RegExp(`later:.*${page}`, 's'));
    expect(await focused(ui)).toBe(`${button} page of scheduled jobs`);
  }
  await ui.page.keyboard.press('Shift+Tab');
  await ui.page.keyboard.press('Enter');
  await confirm();
  await ui.shows('.matching', /^20 jobs/);
  await until(
    () => ui.page.evaluate(`document.querySelector('main .card').contains(document.activeElement)`),
    5000,
  );
});

test('a stray tap on Sign out, as after a dialog has closed over it, signs nobody out', async () => {
  const ui = await visit('');
  await ui.press('Sign out');
  await ui.shows('dialog h2', 'Sign out');
  await ui.press('Close');
  await ui.page.reload();
  await ui.shows('.menu', 'Signed in as');
});

test('a filter box follows the address after Back, and a chart says which second it shows', async () => {
  const ui = await visit('#/orders');
  await ui.follow('Confirmed');
  const box = ui.page.getByLabel('Whole user id');
  await box.fill('ada');
  await ui.shows('main', 'of the user “ada”');
  await ui.page.goBack();
  await until(async () => (await box.inputValue()) === '', 5000);

  await ui.follow('Overview');
  await ui.shows('[aria-label=Rate] h2', 'Rate now');
  await ui.page.locator('[aria-label=Rate] .u-over').hover();
  await ui.shows('[aria-label=Rate] h2', /^Rate at \d\d:\d\d:\d\d$/);
  await ui.page.mouse.move(0, 0);
  await ui.shows('[aria-label=Rate] h2', 'Rate now');
});

test('a tap on a chart says which second it shows', async () => {
  // A mouse that has been used would take the pointer back from the finger.
  const ui = new ConsolePage(await open(`${t.api.url}/console`));
  await ui.page.getByLabel('Admin key').fill(ADMIN_KEY);
  await ui.page.keyboard.press('Enter');
  await ui.shows('[aria-label=Rate] .figure', /^\d/);
  const { x, y, width, height } = await ui.page.locator('[aria-label=Rate] .u-over').boundingBox();
  const browser = await ui.page.context().newCDPSession(ui.page);
  await browser.send('Emulation.setTouchEmulationEnabled', { enabled: true });
  const touchPoints = [{ x: x + width / 2, y: y + height / 2 }];
  await browser.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints });
  await browser.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
  await ui.shows('[aria-label=Rate] h2', /^Rate at \d\d:\d\d:\d\d$/);
});

test('the overview shows the items that are selling', async () => {
  for (const sku of [...range(6).map((n) => `a${n}`), 'zebra'])
    await t.api.run('/v1/items', { sku, stock: 99 });
  for (const userId of range(5)) await t.api.run('/v1/purchases', { sku: 'zebra', userId });
  const ui = await visit('');
  await ui.shows('[aria-label=Selling] tbody', /^\s*zebra(?!.*\ba0\b)/s);
});
