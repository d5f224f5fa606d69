import express from 'express';
import { startApi } from '../../../../services/api/api';
import { LOOPBACK } from '../../../../services/cli/local/ports';
import { startWorker } from '../../../../services/worker/worker';
import { joinDeployment } from '../../../../shared/engine/deployment/deployment';
import { features, readSettings } from '../../../../shared/features';
import { tidyOutbox } from '../../../../shared/features/deliveries/upkeep';
import { Mailbox } from '../../../../shared/features/verification/providers/mailbox';
import { listen } from '../../../../shared/platform/http/listen';
import { sharedBrowser } from '../../../support/browser';
import { ADMIN_KEY, API_KEY, Caller } from '../../../support/caller';
import { proxied } from '../../../support/proxied';
import { embed, Stack } from '../../../support/stack';
import { range, until } from '../../../support/until';
import { ConsolePage } from './page';
import { sharedShop } from './shop';

const HOSTILE = `<img src=x onerror=alert(1)>"'</td>/../?a=%2F&b+#\u202e운동화`;

const open = sharedBrowser();
const t = sharedShop();

const visit = async (address = '', base = t.api.url) =>
  new ConsolePage(await open(`${base}/console${address}`)).signIn();
const item = (sku) => t.api.get(`/v1/items/${encodeURIComponent(sku)}`);
const create = (...skus) =>
  Promise.all(skus.map((sku) => t.api.run('/v1/items', { sku, stock: 10 })));

test('under a path, an admin stays signed in at the same screen until they sign out', async () => {
  const keylane = await embed(t.stack, { operations: t.operations, worker: false });
  const app = express().use('/shop/line', keylane.router());
  const { url } = t.stack.adopt(await listen(app, { host: LOOPBACK, port: 0 }));
  await create('..');
  const page = await open(`${url}/shop/line/console/#/items/..`);
  const ui = new ConsolePage(page);
  for (const [key, fault] of [
    ['a-wrong-key', 'not a key'],
    [API_KEY, 'not an admin key'],
    ['열쇠', 'not a key'],
  ]) {
    await (await ui.signIn(key)).shows('[role=alert]', fault);
  }
  await (await ui.signIn(` Bearer ${ADMIN_KEY} `)).shows('.health', /^Healthy/);
  const policy = (await page.reload()).headers()['content-security-policy'];
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  expect(policy).not.toContain('unsafe');
  await ui.shows('main', /Item\s+\.\.\s+open.*Available\s+10/s);
  expect(await page.context().cookies()).toMatchObject([{ path: '/shop/line/v1', httpOnly: true }]);
  const kept = 'localStorage.length + sessionStorage.length + document.cookie.length';
  expect(await page.evaluate(kept)).toBe(0);
  expect(await page.locator('input[type=password], a:text("Mailbox")').count()).toBe(0);
  expect(
    await (await page.request.get(`${url}/shop/line/console/assets/licences.txt`)).text(),
  ).toMatch(/preact.*MIT.*uplot.*MIT/s);

  await ui.press('Sign out');
  await ui.send();
  await page.getByLabel('Admin key').waitFor();
  await page.reload();
  await page.getByLabel('Admin key').waitFor();
});

test('an item is created with variants, and bad input is refused in the words of the form', async () => {
  const ui = await visit('#/items');
  const { page } = ui;
  await ui.press('New item');
  await ui.press('Add a variant');
  await ui.press('Add a variant');
  const sizes = {
    'Variant 1': 'S',
    'Stock of variant 1': '1,500',
    'Variant 2': 'M',
    'Stock of variant 2': '２',
  };
  await ui.send({ SKU: HOSTILE, ...sizes, Opens: '20277-01-01T09:00' });
  await ui.refuses('Opens cannot be in the year 20277.');
  await page.getByLabel('Opens').fill('');
  await page.getByLabel('Opens').pressSequentially('0101');
  await ui.send();
  await ui.refuses('Opens must be a whole date and time.');
  await ui.send({ Opens: '2020-01-01T09:00', Closes: '2019-01-01T09:00' });
  await ui.refuses('Closes must be later than Opens.');
  await ui.send({ Closes: '', 'Limit per user': '1.000' });
  await ui.refuses('Limit per user must be a whole number, such');
  await ui.send({ 'Limit per user': '0' });
  await ui.refuses('Limit per user must be a whole number from 1');
  expect((await t.api.get('/v1/items?search=img')).data).toEqual([]);
  await ui.send({ 'Limit per user': '2' });
  await ui.tells(`Created ${HOSTILE}.`);
  expect(await item(HOSTILE)).toMatchObject({
    opensAt: '2020-01-01T00:00:00.000Z',
    perUserLimit: 2,
    variants: [
      { name: 'S', total: 1500 },
      { name: 'M', total: 2 },
    ],
  });

  await ui.follow(HOSTILE);
  await ui.shows('[aria-label=Rules]', /Limit per user\s+2\s+Opens\s+Jan 1, 2020, 09:00:00/);
  await ui.press('Change the rules');
  await t.api.run(
    `/v1/items/${encodeURIComponent(HOSTILE)}`,
    { opensAt: '2021-01-01T00:00:00Z' },
    {},
    'PATCH',
  );
  await ui.send({ 'Limit per user': '' });
  await ui.tells('has its new rules');
  expect(await item(HOSTILE)).toMatchObject({
    perUserLimit: null,
    opensAt: '2021-01-01T00:00:00.000Z',
  });

  await ui.press(`Restock ${HOSTILE}`);
  await ui.send({ 'Units to add': '-3' });
  await ui.refuses('Variant is required.');
  await page.getByLabel('Variant', { exact: true }).selectOption('M');
  await ui.send();
  await ui.refuses(`${HOSTILE} (M) has only 2 units available.`);
  await ui.press('Close');
  await ui.press('Record a count');
  await page.getByLabel('Variant', { exact: true }).selectOption('M');
  await ui.send({ 'Unsold units': '0' });
  await ui.tells('(M) now has 0 available');

  for (const userId of ['first', 'second']) {
    await t.api.run(`/v1/items/${encodeURIComponent(HOSTILE)}/waitlist`, {
      userId,
      variant: 'M',
      holdSeconds: 60,
    });
  }
  await ui.shows(
    '[aria-label="Waiting list"]',
    /2 people wait.*first\s+Number 1.*second\s+Number 2/s,
  );
  await ui.press('Remove first');
  await ui.send();
  await ui.shows('[aria-label="Waiting list"]', /1 person waits.*second\s+Number 1/s);
  expect(await page.locator('img[src=x]').count()).toBe(0);

  await ui.search('second');
  await ui.shows('[aria-label="Waiting lists"]', /Number 1\s+M/);
  await page.locator('[aria-label="Waiting lists"] a').click();
  await ui.press('Clear the list');
  await ui.send();
  await ui.shows('[aria-label="Waiting list"]', 'Nobody is waiting');
  await ui.press('Add a variant');
  await ui.send({ Variant: 'XL', Stock: '4' });
  await ui.shows('[aria-label=Variants]', 'XL');
  await ui.press(`Archive ${HOSTILE}`);
  await ui.send();
  await ui.tells('Archived');
  const { archived, variants } = await item(HOSTILE);
  expect([archived, variants.at(-1)]).toMatchObject([true, { name: 'XL', available: 4 }]);
});

test('a coupon is switched off and an address released, and Back closes a dialog', async () => {
  const contact = { channel: 'email', to: 'member@example.com' };
  await t.api.run('/v1/contacts', contact);
  await t.api.run('/v1/coupons', { code: 'LEAKED', quantity: 5 });
  const ui = await visit('#/coupons/LEAKED');
  await ui.press('Switch off LEAKED');
  await ui.send();
  await ui.tells('LEAKED is switched off.');
  expect((await t.api.get('/v1/coupons/LEAKED')).disabled).toBe(true);

  await ui.search(contact.to);
  await ui.press(`Release ${contact.to}`);
  await ui.page.goBack();
  await ui.page.getByRole('dialog').waitFor({ state: 'detached', timeout: 5000 });
  await ui.page.goForward();
  await ui.press(`Release ${contact.to}`);
  await ui.send();
  await ui.tells(contact.to);
  expect(await t.api.run('/v1/verifications', contact)).toMatchObject({ status: 'succeeded' });
});

test('a new row does not take the place of the one under the pointer or the focus', async () => {
  await t.failedRefund('ada');
  const ui = await visit('#/jobs');
  const { page } = ui;
  await ui.button(/^Resubmit refund on account:ada/).hover();
  await t.failedRefund('bob');
  await ui.shows('.behind', 'The list has changed');
  await page.mouse.down();
  await page.mouse.up();
  await ui.shows('dialog h2', 'Resubmit refund on account:ada');
  await ui.send();
  await ui.tells('Resubmitted. The new job succeeded.');
  expect(t.refunded).toEqual(['ada']);

  await create('row-b');
  await page.mouse.move(0, 0);
  await page.goto(`${t.api.url}/console#/items?search=row-`);
  await ui.follow('row-b');
  await page.goBack();
  await page.mouse.move(0, 0);
  await page.getByRole('link', { name: 'row-b' }).focus();
  await page.keyboard.press('Tab');
  // Enough to push it off the page.
  await create(...range(20).map((n) => `row-a${n}`));
  await ui.shows('tr.outdated', 'row-b');
  await page.keyboard.press('Enter');
  await ui.send({ 'Units to add': '5' });
  await ui.tells('row-b now has 15 available');
});

test('a list that grows does not move the buttons of the list below it', async () => {
  await t.api.run('/v1/items', { sku: 'last', stock: 1 });
  await t.api.run('/v1/purchases', { sku: 'last', userId: 'lucky' });
  const ui = await visit('#/items/last');
  await ui.shows('main', 'Nobody is waiting');
  const cancel = ui.button(/^Cancel order/);
  await cancel.hover();
  const aimedAt = await cancel.boundingBox();
  await Promise.all(
    range(11).map((userId) => t.api.run('/v1/items/last/waitlist', { userId, holdSeconds: 60 })),
  );
  await ui.shows('[aria-label="Waiting list"]', /11 people wait.*The list has changed/s);
  expect(await cancel.boundingBox()).toEqual(aimedAt);
  await ui.page.mouse.move(0, 0);
  await ui.shows('[aria-label="Waiting list"]', /Number 10.*Next/s);
});

test('a job that was resubmitted elsewhere says so, with a link to the new one', async () => {
  const { id } = await t.failedRefund('cy');
  const ui = await visit(`#/jobs/${id}`);
  await ui.shows('main', /Cause\s+.*The bank refused cy.*"amount": 25/s);
  await ui.press(/^Resubmit/);
  const again = await t.api.run(`/v1/jobs/${id}/resubmit`, undefined, { 'idempotency-key': 'k' });
  await ui.send();
  await ui.shows('.notices', 'Already resubmitted; nothing more ran. The new job succeeded.');
  await ui.shows('.heading', /Already resubmitted\s+succeeded/);
  await ui.follow('Show the new job');
  await ui.shows('h1', again.id);
  expect(t.refunded.filter((account) => account === 'cy')).toHaveLength(1);
});

test('while paused, each restock is sent and followed, and a late reply closes no other dialog', async () => {
  await create('pause-a', 'pause-b');
  const ui = await visit('#/items?search=pause-');
  await ui.follow('Lanes');
  await ui.press('Pause checkouts');
  await ui.send();
  await ui.shows('main', /checkouts\s+paused/);
  await ui.page.goBack();
  await ui.press('Pause all');
  await ui.send();
  await ui.tells('Paused all lanes');
  await ui.press('Restock pause-a');
  await ui.send({ 'Units to add': '1' });
  await ui.press('Close');
  await ui.press('Restock pause-b');
  await ui.shows('.notices', /Restock pause-a\s+Queued/);
  await ui.shows('dialog[open] h2', 'Restock pause-b');
  await ui.send({ 'Units to add': '2' });
  await ui.shows('.notices', /Restock pause-b\s+Queued/);
  await ui.shows('.health', 'All lanes paused');
  await ui.press('Resume all');
  await ui.send();
  await ui.shows('.notices', /pause-a now has 11 available.*pause-b now has 12 available/s);
  await ui.follow('Admin trail');
  await ui.shows('main', /item.adjust\s+item:pause-b\s+.*delta: 2.*POST \/v1\/lanes\/pause/s);
});

test('a change whose reply is lost says that it may have gone through, and applies once', async () => {
  await create('lost');
  const ui = await visit('#/items/lost');
  await ui.page.route('**/adjustments', (route) => route.fetch().then(() => route.abort()), {
    times: 2,
  });
  await ui.press('Restock lost');
  await ui.send({ 'Units to add': '5' });
  await ui.refuses('may have gone through');
  expect(await ui.page.getByLabel('Units to add').isDisabled()).toBe(true);
  await ui.send();
  await ui.shows('dialog button.primary', 'Try again');
  await ui.press('Close');
  await ui.press('Try again: Restock lost');
  await ui.tells('lost now has 15 available');
  expect((await item('lost')).total).toBe(15);
});

test('a change in doubt outlasts the end of the session, and leaving the page asks first', async () => {
  await create('doubt');
  const ui = await visit('#/items/doubt');
  const warns = () =>
    ui.page.evaluate(`!dispatchEvent(new Event('beforeunload', { cancelable: true }))`);
  await ui.page.route('**/adjustments', (route) => route.fetch().then(() => route.abort()), {
    times: 1,
  });
  await ui.press('Restock doubt');
  await ui.send({ 'Units to add': '5' });
  await ui.refuses('may have gone through');
  await ui.page.context().clearCookies();
  await ui.shows('.sign-in', 'Your session has ended');
  await ui.signIn();
  await ui.shows('.sign-in', /^$/);
  expect(await warns()).toBe(true);
  await ui.send();
  await ui.tells('doubt now has 15 available');
  expect(await warns()).toBe(false);
});

test("a count and an item's state go by the API's clock, not the browser's", async () => {
  await t.api.run('/v1/items', { sku: 'clock', stock: 10, opensAt: new Date(Date.now() - 60_000) });
  const page = await open(`${t.api.url}/console#/items/clock`);
  await page.clock.setSystemTime(Date.now() - 600_000);
  const ui = await new ConsolePage(page).signIn();
  await ui.shows('.heading', /clock\s+open/);
  await ui.press('Record a count');
  await ui.send({ 'Unsold units': '6' });
  await ui.tells('clock now has 6 available');
  expect(Date.now() - Date.parse((await item('clock')).countedAt)).toBeLessThan(60_000);
});

test('the second half of a double click confirms nothing', async () => {
  await create('twice');
  const ui = await visit('#/items/twice');
  await ui.press('Archive twice');
  await ui.page.locator('dialog button.primary').hover();
  await ui.page.mouse.down({ clickCount: 2 });
  await ui.page.mouse.up({ clickCount: 2 });
  expect(await ui.page.locator('dialog button.primary').allInnerTexts()).toEqual(['Archive']);
  expect((await item('twice')).archived).toBeFalsy();
});

test('a customer is found and helped: a return, a cancel, a coupon', async () => {
  await create('mug');
  const ui = await visit('#/coupons');
  await ui.press('New coupon');
  await ui.send({ Code: 'mug-10', Quantity: '3' });
  await ui.tells('Created MUG10.');
  for (const userId of ['early', 'dana']) await t.api.run('/v1/coupons/MUG10/claims', { userId });
  await t.api.run('/v1/purchases', { sku: 'mug', userId: 'dana', quantity: 3 });
  const hold = await t.api.run('/v1/purchases', { sku: 'mug', userId: 'dana', holdSeconds: 600 });

  await ui.search('nobody');
  await ui.shows('main', /Nothing found\s+No SKU or coupon code contains it/);
  await ui.search('MUG');
  await ui.shows('main', /2 matches.*item\s+mug\s+6 of 10 left\s+coupon\s+MUG10/s);
  await ui.follow('MUG10');
  await ui.shows('[aria-label=Winners]', /1\s+early.*2\s+dana/s);
  await ui.press('Change MUG10');
  await ui.send({ Quantity: '1' });
  await ui.refuses('Quantity cannot be below the 2 of MUG10 that are claimed.');
  await ui.send({ Quantity: '2' });
  await ui.tells('Changed MUG10.');
  await ui.shows('.heading', 'sold out');

  await ui.search(' dana ');
  await ui.shows('main', /User\s+dana.*held.*1 × mug.*confirmed.*3 × mug.*MUG10\s+2/s);
  await ui.press(/^Return/);
  await ui.send({ 'Units of mug': '4' });
  await ui.refuses('Units of mug must be from 0 to 3.');
  await ui.send({ 'Units of mug': '2' });
  await ui.tells('Back on sale: 2 × mug.');

  await ui.search(hold.result.orderId);
  await ui.press(/^Cancel order/, '.heading');
  await t.api.run(`/v1/orders/${hold.result.orderId}/confirm`);
  await ui.send();
  await ui.refuses('has become confirmed');
  await ui.press('Close');
  await ui.shows('.heading', 'confirmed');
  await ui.press(/^Cancel order/);
  await ui.send();
  await ui.shows('.heading', 'cancelled');
  expect(await item('mug')).toMatchObject({ available: 9, sold: 1 });
  await ui.follow('Admin trail');
  await ui.shows('tbody', /admin-\w+\s+order.cancel.*admin-\w+\s+order.return/s);
  expect(await ui.page.locator('tbody').innerText()).not.toMatch(/purchase|order.confirm/);
});

test('a parked job shows its input and cause and is failed; a scheduled one is cancelled', async () => {
  await create('stuck');
  const lock = await t.stack.stores.db.transaction();
  const ui = await visit('#/jobs?show=stuck');
  try {
    await lock.raw(`select from keylane.stock where sku = 'stuck' for update`);
    await t.api.accept('/v1/purchases', { sku: 'stuck', userId: 'eve' });
    await ui.shows('main', /purchase\s+item:stuck\s+.*lock/);
    await ui.shows('.health', 'A key is stuck');
    await ui.follow('purchase');
    await ui.shows('main', /Cause\s+.*lock.*"userId": "eve"/s);
    await ui.press('Fail');
    await ui.send();
    await ui.tells('It is failed, and its key goes on.');
  } finally {
    await lock.rollback();
  }

  const runAt = { 'keylane-run-at': new Date(Date.now() + 3_600_000).toISOString() };
  const { id } = await t.api.accept(
    '/v1/operations/refund',
    { account: 'later', amount: 1 },
    runAt,
  );
  await ui.follow('Jobs');
  await ui.follow('Scheduled');
  await ui.press(/^Cancel refund on account:later/);
  await ui.send();
  await ui.tells('It is cancelled.');
  expect((await t.api.get(`/v1/jobs/${id}`)).reason).toBe('job_cancelled');
  expect((await t.api.get('/v1/admin-changes')).data[0].input).toEqual({ id, type: 'refund' });
});

test('deliveries that are not getting through are shown, with the reason', async () => {
  const ui = await visit();
  t.hook.answer = ({ data }) => ({ status: Number(data.code.slice(4)) });
  await t.couponWebhook('HTTP401', Boolean);
  await ui.shows(
    '[aria-label="Needs attention"]',
    /Webhooks not delivered\s+http.*\/erp: HTTP 401/,
  );
  await ui.shows('.health', 'Webhooks not delivered');
  await t.couponWebhook('HTTP500', Boolean);

  await t.mail.stop();
  const to = 'late@example.com';
  const sent = await t.api.run('/v1/verifications', { channel: 'email', to });
  await t.deliveryOf(sent.id, ({ error }) => error !== null);
  await t.stack.sql(`update keylane.outbox set expires_at = now() where kind = 'email'`);
  await until(async () => {
    await tidyOutbox.step(t.stack.stores);
    return (await t.deliveryOf(sent.id, Boolean)).status === 'expired';
  });
  await ui.shows(
    '[aria-label="Needs attention"]',
    /Email not delivered\s+.*ECONNREFUSED.*1 given up/,
  );
  await ui.follow('Email not delivered');
  await ui.shows('main', /code by email\s+expired.*coupon.created\s+retrying.*HTTP 500.*HTTP 401/s);

  await ui.search(' Late@Example.com');
  await ui.shows('main', /Recipient\s+late@example.com.*signup.*expired.*ECONNREFUSED/s);
  await ui.press('Lift the limits');
  await ui.send();
  await ui.tells('late@example.com can ask for a code again.');
});

test('a resend tells the truth: refused again, with no URL, or delivered', async () => {
  t.hook.answer = () => ({ status: 410 });
  await t.stack.sql('delete from keylane.outbox');
  const isFailed = ({ status }) => status === 'failed';
  const oldest = await t.couponWebhook('GONE', isFailed);
  const ui = await visit('#/deliveries');
  await ui.press(/^Resend coupon.created/);
  await ui.tells(`It failed again at ${t.hook.url}/erp: HTTP 410.`);
  await ui.shows('main', /coupon.created\s+failed.*HTTP 410/s);

  await Promise.all(range(20).map((n) => t.couponWebhook(`GONE${n}`, isFailed)));
  await t.stack.sql(`update keylane.outbox set queue = 'webhook-removed' where id = ?`, [
    oldest.id,
  ]);
  await ui.follow('Failed');
  await ui.press('Next page of deliveries');
  await ui.follow('Items');
  await ui.shows('.heading', 'Items');
  await ui.page.goBack();
  await ui.shows('.list footer', 'Page 2');
  await ui.press(new RegExp(`^Resend .*${oldest.id.slice(-8)}`));
  await ui.tells('Not delivered: No running worker has its URL or provider.');
  await ui.page.mouse.move(0, 0);
  await ui.shows('.card:first-of-type', /(HTTP 410.*){20}/s);

  t.hook.answer = () => undefined;
  await ui.press('Resend all');
  await ui.send();
  await ui.tells('Queued 20 deliveries to go now.');
  await ui.follow('Not delivered');
  await ui.page.mouse.move(0, 0);
  await ui.shows(
    '.list >> nth=0 >> tbody',
    /^\s*coupon.created\s+stranded\s+\S+\s+No running worker[^\n]*\s+\S+\s+\S+\s*$/,
  );
});

test('a server that hangs is marked stale within 3 s, and a list that cannot be read says so', async () => {
  const page = await open(`${t.api.url}/console#/jobs?show=scheduled`);
  await page.clock.install();
  const ui = await new ConsolePage(page).signIn();
  await ui.shows('main', 'No job is scheduled');
  await ui.shows('.health', /^(?!Connecting|Stale)/);
  await page.clock.pauseAt(await page.evaluate('Date.now() + 1000'));
  const hung = [];
  await page.route('**/v1/**', (route) => hung.push(route));
  await until(async () => {
    await page.evaluate(`document.dispatchEvent(new Event('visibilitychange'))`);
    await page.clock.runFor(50);
    return hung.length >= 2;
  });
  await page.clock.runFor(2900);
  await page.locator('.shell.stale .health', { hasText: 'Stale since' }).waitFor({ timeout: 4000 });

  await page.unroute('**/v1/**');
  await page.route('**/scheduled-jobs*', (route) => route.fulfill({ status: 502 }));
  await page.clock.resume();
  await Promise.allSettled(hung.map((route) => route.abort()));
  await ui.shows('.health', /^(?!Stale)/);
  await ui.shows('main [role=alert]', 'This may be out of date. The API answered 502.');
});

test('while PostgreSQL is away, no lane is said to be running and no old rate is shown', async () => {
  const proxy = await proxied(t.stack, t.stack.env.DATABASE_URL);
  const api = await t.stack.api({ env: { DATABASE_URL: proxy.url }, operations: t.operations });
  const ui = await visit('', api.url);
  await ui.shows('[aria-label=Rate] .figure', /^\d/);
  proxy.refusing = true;
  proxy.cut();
  await ui.shows('ul.lanes', /^sales-0\s+unknown/);
  await ui.shows('[aria-label=Rate] .figure', /^–/);
  proxy.refusing = false;
});

test('at 390 px the status and Pause stay in reach, and no two buttons share a name', async () => {
  const ui = await visit();
  const { page } = ui;
  await page.setViewportSize({ width: 390, height: 700 });
  await ui.shows('.health', /^(?!Connecting)/);
  const screens = [
    '',
    'items',
    `items/${encodeURIComponent(HOSTILE)}`,
    'coupons',
    'orders',
    'users/dana',
    'jobs',
    'tasks',
    'recipients/late@example.com',
    'deliveries?status=all',
    'lanes',
    'trail',
  ];
  for (const screen of screens) {
    await page.goto(`${t.api.url}/console#/${screen}`);
    await ui.shows('main', /^(?!.*Loading).{40}/s);
    expect([screen, await page.evaluate('document.documentElement.scrollWidth')]).toEqual([
      screen,
      390,
    ]);
    const names = (await page.locator('body').ariaSnapshot()).match(/button ".*/g);
    expect(names).toEqual([...new Set(names)]);
  }
  await page.evaluate('scrollTo(0, document.body.scrollHeight)');
  expect(await page.evaluate('scrollY')).toBeGreaterThan(700);
  for (const part of [page.getByRole('status'), ui.button('Pause all')]) {
    const { x, y, width } = await part.boundingBox();
    expect([x >= 0 && x + width <= 390, y >= 0 && y < 100]).toEqual([true, true]);
  }
});

test('in dev, the sample sale moves the charts and the mailbox shows what was sent', async () => {
  const stack = t.stack.adopt(new Stack());
  const { env, log } = await stack.open({ KEYLANE_EMAIL_SUBJECT_EN: '<script>alert(1)</script>' });
  const settings = { ...readSettings(env), mailbox: new Mailbox() };
  const deployment = await joinDeployment(settings, { features, log });
  stack.adopt({ stop: () => deployment.close() });
  stack.adopt(startWorker(deployment));
  const options = { host: LOOPBACK, port: 0, dev: true };
  const api = stack.adopt(new Caller(stack.adopt(await startApi(deployment, options)).url));
  await api.run('/v1/verifications', { channel: 'email', to: 'ada@example.com' });
  expect((await t.api.send('POST', '/v1/dev/sample-sale')).status).toBe(404);

  const ui = await visit('', api.url);
  await ui.press('Run a sample sale');
  await ui.tells('The sale is open');
  expect((await api.send('POST', '/v1/dev/sample-sale')).body.code).toBe('already_running');
  await ui.shows('[aria-label=Selling]', /sample-ticket\s+open\s+[1-5],\d{3} of 6,000/);
  await ui.shows('[aria-label=Rate] .figure', /^[1-9][\d,]+ jobs/);
  await ui.shows('[aria-label=Latency] .figure', /^[\d.]+ m?s /);
  const hasGreen = (canvas) => {
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height / 2);
    return data.some((red, at) => at % 4 === 0 && data[at + 1] > red + 80);
  };
  await until(() => ui.page.locator('[aria-label=Rate] canvas').evaluate(hasGreen));
  await ui.follow('Mailbox');
  await ui.shows('main', /ada@example.com.*<script>alert\(1\)<\/script>.*code is \d{6}/s);
});
