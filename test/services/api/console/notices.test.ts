// Each notice must report what the server did, and not what was asked.
import { sharedBrowser } from '../../../support/browser';
import { SIGNING_SECRET, TwilioServer } from '../../../support/providers';
import { Stack } from '../../../support/stack';
import { range, until } from '../../../support/until';
import { ConsolePage } from './page';
import { sharedShop } from './shop';

const open = sharedBrowser();
const t = sharedShop();

const visit = async (address, api = t.api) =>
  new ConsolePage(await open(`${api.url}/console${address}`)).signIn();
const inAnHour = () => new Date(Date.now() + 3_600_000).toISOString();
const loseReplyTo = (ui, route) =>
  ui.page.route(route, (request) => request.fetch().then(() => request.abort()), { times: 1 });

test('webhooks that wait for their next try show its time, and go when they are resent', async () => {
  t.hook.answer = () => ({ status: 401, headers: { 'retry-after': '3600' } });
  const rests = ({ nextTryAt }) => nextTryAt !== null;
  const [one, ...others] = await Promise.all(
    range(3).map((n) => t.couponWebhook(`WAIT${n}`, rests)),
  );
  expect(Date.parse(one.nextTryAt) - Date.now()).toBeGreaterThan(3_000_000);
  const ui = await visit('#/deliveries');
  await ui.shows('tbody >> nth=0', /retrying.*HTTP 401.*\d\d:\d\d:\d\d.*\d\d:\d\d:\d\d\s+Resend/s);
  const resendOne = () => ui.press(new RegExp(`^Resend .*${one.id.slice(-8)}`));
  await resendOne();
  await ui.tells(/HTTP 401\. Its next try is at/);

  t.hook.answer = () => undefined;
  await loseReplyTo(ui, '**/resend');
  await resendOne();
  await t.deliveryOf(one.jobId, ({ status }) => status === 'sent');
  await ui.press(/^Try again: Resend/);
  await ui.tells(`It was already delivered to ${t.hook.url}/erp.`);
  await ui.press('Resend all');
  await ui.send();
  await ui.tells('Queued 2 deliveries to go now.');
  for (const { jobId } of others) await t.deliveryOf(jobId, ({ status }) => status === 'sent');
});

test('a code that has been used is not sent again', async () => {
  const recipient = { channel: 'email', to: 'spent@example.com' };
  let code;
  t.mail.refusals.set(
    recipient.to,
    ({ text }) => ([code] = /\d{6}/.exec(text)) && [550, 'No such user'],
  );
  const sent = await t.api.run('/v1/verifications', recipient);
  const { id } = await t.deliveryOf(sent.id, ({ resendable }) => resendable);
  t.mail.refusals.clear();
  expect((await t.api.run('/v1/verifications/check', { ...recipient, code })).status).toBe(
    'succeeded',
  );

  const ui = await visit('#/deliveries?status=failed');
  await ui.shows('tbody >> nth=0', 'spent@example.com');
  expect(await ui.button(/^Resend code/).count()).toBe(0);
  await ui.press('Resend all');
  await ui.send();
  await ui.tells('nothing was sent');
  expect((await t.api.send('POST', `/v1/deliveries/${id}/resend`)).body.code).toBe('code_expired');
});

test('a cancel that came too late, or second, is in the trail as having done nothing', async () => {
  const schedule = (account) =>
    t.api.accept('/v1/operations/refund', { account, amount: 1 }, { 'keylane-run-at': inAnHour() });
  const [second, late] = [await schedule('second'), await schedule('late')];
  const ui = await visit('#/jobs?show=scheduled');
  await ui.press(/^Cancel refund on account:second/);
  await t.api.accept(`/v1/jobs/${second.id}/cancel`);
  await ui.send();
  await ui.tells('It was already cancelled.');
  await ui.press(/^Cancel refund on account:late/);
  await t.api.accept(`/v1/jobs/${late.id}/fail`);
  await ui.send();
  await ui.refuses('Too late: it failed');
  await ui.press('Close');
  await ui.follow('Admin trail');
  await ui.shows(
    'tbody',
    /cancel\s+account:late\s+id: \S+ type: refund\s+did nothing already_final.*fail\s+account:late.*succeeded.*cancel\s+account:second.*did nothing already_cancelled/s,
  );
});

test('a Fail whose reply is lost ends as done', async () => {
  await t.api.run('/v1/items', { sku: 'locked', stock: 1 });
  const lock = await t.stack.stores.db.transaction();
  try {
    await lock.raw(`select from keylane.stock where sku = 'locked' for update`);
    const { id } = await t.api.accept('/v1/purchases', { sku: 'locked', userId: 1 });
    const ui = await visit('#/jobs?show=stuck');
    await loseReplyTo(ui, '**/fail');
    await ui.press(/^Fail purchase/);
    await ui.send();
    await ui.refuses('may have gone through');
    await until(async () => !(await t.api.get(`/v1/jobs/${id}/details`)).parked);
    await ui.send();
    await ui.tells('It was already failed, and its key goes on.');
  } finally {
    await lock.rollback();
  }
});

test('while paused, an item shows its queued changes, and a rule can be changed back', async () => {
  await t.api.run('/v1/items', { sku: 'ruled', stock: 5, perUserLimit: 1 });
  await t.api.accept('/v1/lanes/pause');
  try {
    const first = await visit('#/items/ruled');
    await first.press('Change the rules');
    await first.send({ 'Limit per user': '10' });
    await first.shows('.notices', 'Queued');
    const { id } = await t.api.accept('/v1/items/ruled/adjustments', { delta: 7 });

    const ui = await visit('#/items/ruled');
    await ui.shows(
      '[aria-label="Queued changes"]',
      /item.change.*perUserLimit: 10.*item.adjust.*delta: 7/s,
    );
    await ui.press(new RegExp(`^Cancel item.adjust.*${id.slice(-8)}`));
    await ui.send();
    await ui.tells('It is cancelled.');
    await ui.press('Change the rules');
    await ui.shows('dialog', 'include changes that are still queued');
    expect(await ui.page.getByLabel('Limit per user').inputValue()).toBe('10');
    await ui.send({ 'Limit per user': '1' });
    await ui.shows(
      '[aria-label="Queued changes"] tbody',
      /^(?!.*delta).*perUserLimit: 10.*perUserLimit: 1\s/s,
    );
    await t.api.accept('/v1/lanes/resume');
    await ui.tells('ruled has its new rules.');
    await ui.shows('[aria-label="Queued changes"]', /^$/);
  } finally {
    await t.api.accept('/v1/lanes/resume');
  }
  expect(await t.api.get('/v1/items/ruled')).toMatchObject({ perUserLimit: 1, total: 5 });
});

test('a restock says what went to the waiting list, which shows the offers by variant', async () => {
  const variants = ['S', 'M'].map((name) => ({ name, stock: 0 }));
  await t.api.run('/v1/items', { sku: 'awaited', variants });
  for (const userId of range(31)) {
    const variant = userId === 30 ? 'S' : 'M';
    await t.api.run('/v1/items/awaited/waitlist', { userId, variant, holdSeconds: 600 });
  }
  const ui = await visit('#/items/awaited');
  await ui.press('Restock awaited');
  await ui.page.getByRole('dialog').getByLabel('Variant').selectOption('M');
  await ui.send({ 'Units to add': '5' });
  await ui.tells(
    '5 offered to the waiting list. awaited (M) now has 0 available. 25 people still wait.',
  );
  await ui.page.getByLabel('Filter by variant').selectOption('S');
  await ui.shows('[aria-label="Waiting list"]', /1 person waits.*\b30\s+Number 1\s+S/s);
  await ui.page.getByLabel('Filter by variant').selectOption('M');
  await ui.follow('Offered');
  await ui.shows('[aria-label="Waiting list"] tbody', /(held.*1 unit, until .*){5}/s);
  await ui.press('Clear the list');
  await ui.send();
  await ui.tells('Removed 26 people.');
});

test('clearing a list before its draw says that nobody was removed', async () => {
  await t.api.run('/v1/items', { sku: 'raffle', stock: 1, opensAt: inAnHour() });
  await t.api.run('/v1/items/raffle/waitlist', { userId: 'entrant', holdSeconds: 600 });
  const ui = await visit('#/items/raffle');
  await ui.press('Clear the list');
  await ui.send();
  await ui.tells('its entrants stay. Nobody was removed.');
});

test('lifting limits says what still blocks a recipient, and the cap on SMS is an alert', async () => {
  const stack = t.stack.adopt(new Stack());
  const twilio = stack.adopt(await new TwilioServer().start());
  await stack.open({
    ...twilio.env,
    KEYLANE_REQUESTER_SENDS_PER_HOUR: '1',
    KEYLANE_SMS_PER_HOUR: '2',
  });
  await stack.worker();
  const api = await stack.api();
  const recipient = (n) => ({ channel: 'sms', to: `+82102345678${n}` });
  const send = (n, requester) => api.run('/v1/verifications', { ...recipient(n), requester });
  await send(0, 'shared-office');
  for (const scope of ['requester', 'requester'])
    expect(await send(1, 'shared-office')).toMatchObject({ scope });
  await api.run('/v1/contacts', recipient(1));

  const ui = await visit(`#/recipients/${encodeURIComponent(recipient(1).to)}`, api);
  await ui.shows('[aria-label="Refused sends"]', /limit of its requester is reached\s+2/);
  await ui.press('Lift the limits');
  await ui.send();
  await ui.tells(
    /It is still blocked\. It is registered.*limit of its requester is reached, until/,
  );
  await api.run('/v1/contacts/lift-limits', { ...recipient(1), requester: 'shared-office' });
  await ui.press(/^Release/);
  await ui.send();
  await ui.tells('can ask for a code again.');

  expect(await api.get('/metrics')).toMatch('keylane_sms_cap_reached 0');
  expect((await send(1, 'shared-office')).status).toBe('succeeded');
  await ui.shows('.health', 'The hourly cap on SMS is reached');
  await ui.shows(
    '[aria-label="What blocks it now"]',
    /A code was sent a moment ago.*cap on all SMS/s,
  );
  expect(await api.get('/metrics')).toMatch('keylane_sms_cap_reached 1');

  await api.accept('/v1/erasures', recipient(1), { prefer: 'wait=30' });
  await until(async () => (await stack.sql('select from keylane.refused_sends')).length === 0);
});

test('after a restart, a removed endpoint is not behind and can go, and a resend names the new URL', async () => {
  const stack = t.stack.adopt(new Stack());
  await stack.open();
  const endpoints = (...entries) => ({
    env: {
      KEYLANE_WEBHOOK_ENDPOINTS: entries
        .map(([name, path]) => `${name} ${t.hook.url}/${path} ${SIGNING_SECRET}`)
        .join(),
    },
  });
  const before = await stack.worker(endpoints(['erp', 'old'], ['crm', 'crm']));
  const api = await stack.api();
  t.hook.answer = ({ path }) => (path === '/new' ? undefined : { status: 410 });
  await api.run('/v1/coupons', { code: 'MOVED', quantity: 1 });
  await until(async () => (await api.get('/v1/deliveries?status=failed')).data.length === 2);
  expect((await api.send('DELETE', '/v1/webhooks/crm')).body.code).toBe('in_use');
  await before.stop();
  await stack.worker(endpoints(['erp', 'new']));
  await api.run('/v1/coupons', { code: 'LATER', quantity: 1 });

  const ui = await visit('#/deliveries', api);
  await ui.shows(
    '[aria-label="Webhook endpoints"]',
    /crm\s+0\s+\S+\s+no worker has it.*erp\s+0\s+\S+\/new/s,
  );
  await ui.press(/^Resend .*\/old/);
  await ui.tells(`It was delivered to ${t.hook.url}/new.`);
  await ui.press('Remove crm');
  await ui.send();
  await ui.tells('It is removed.');
  await ui.shows('main', /expired\s+\S+crm\s+Its endpoint was removed/);
  await ui.shows('.health', /^Healthy/);
  expect((await api.get('/v1/webhooks')).data).toMatchObject([{ name: 'erp', unused: false }]);
});
