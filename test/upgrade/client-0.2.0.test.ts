// What the client gained in 0.2.0, against this checkout's processes. client.test.ts has the rest.
import { Receiver, SIGNING_SECRET } from '../support/providers';
import { Stack } from '../support/stack';
import { range, tally, until } from '../support/until';
import { sql } from './fixture';
import { rejected, succeeded } from './outcomes';
import { serveReleasedClient } from './released-client';
import { inDays } from './requests';

const stack = new Stack();
const hooks = new Receiver();
let client, connect;

beforeAll(async () => {
  await stack.adopt(hooks).start();
  const env = { KEYLANE_WEBHOOK_ENDPOINTS: `erp ${hooks.url} ${SIGNING_SECRET} item.*` };
  ({ connect } = await serveReleasedClient('0.2.0', stack, env));
  client = connect();
});
afterAll(() => stack.stop());

test('concurrent calls share requests, and each has its own outcome', async () => {
  const paths = [];
  const counting = connect({
    fetch: (url, options) => {
      paths.push(new URL(url).pathname);
      return fetch(url, options);
    },
  });
  await client.items.create({ sku: 'ticket', stock: 5 });
  const jobs = await Promise.all(
    range(20).map((userId) => counting.purchase({ sku: 'ticket', userId })),
  );
  expect(tally(jobs)).toEqual({ succeeded: 5, sold_out: 15 });
  expect(paths).toContain('/v1/jobs');
});

test('variants, counts, returns and changes to a coupon', async () => {
  const { items, coupons } = client;
  const line = { sku: 'tee', variant: 'L' };
  await items.create({ sku: 'tee', variants: [{ name: 'M', stock: 1 }] });
  expect(await items.addVariant({ sku: 'tee', name: 'L', stock: 1 })).toMatchObject(succeeded());
  const countedAt = new Date();
  expect(await items.count({ ...line, unsold: 4, countedAt })).toMatchObject(
    succeeded({ total: 4 }),
  );
  const { orderId } = (await client.purchase({ ...line, userId: 1, quantity: 2 })).result;
  const lines = [{ ...line, quantity: 1 }];
  expect(await client.orders.return({ orderId, lines })).toMatchObject(succeeded({ orderId }));
  expect(await items.get('tee')).toMatchObject({ available: 4, sold: 1 });

  await coupons.create({ code: 'OFF', quantity: 1 });
  expect(await coupons.change({ code: 'OFF', disabled: true })).toMatchObject(succeeded());
  expect(await coupons.claim({ code: 'OFF', userId: 1 })).toMatchObject(
    rejected('coupon_disabled'),
  );
});

test('waiting lists', async () => {
  const { waitlist } = client;
  const sku = 'seat';
  await client.items.create({ sku, stock: 1, opensAt: inDays(1) });
  for (const userId of range(4)) await waitlist.join({ sku, userId, holdSeconds: 900 });
  expect(await waitlist.leave({ sku, userId: 0 })).toMatchObject(succeeded());
  await client.items.change({ sku, opensAt: null });
  expect(await waitlist.draws({ sku })).toMatchObject({ data: [{ seed: expect.any(String) }] });
  const [{ userId }] = (await waitlist.list({ sku, status: 'offered' })).data;
  expect(await waitlist.get({ sku, userId })).toMatchObject({ orderStatus: 'held' });
  expect(await waitlist.list({ sku })).toMatchObject({ waiting: 2 });
  expect(await waitlist.clear({ sku })).toMatchObject(succeeded());
});

test('scheduling, deadlines, cancelling and parked keys', async () => {
  const { jobs, lanes } = client;
  const book = (options) =>
    client.operation('book-seats')({ show: 'gala', userId: 1, seats: ['A1'] }, options);
  const runAt = new Date(inDays(1));
  const later = await book({ runAt, wait: false });
  expect(later).toMatchObject({ status: 'queued', runAt: runAt.toISOString() });
  expect(await jobs.cancel(later.id)).toMatchObject({
    cancelled: true,
    job: rejected('job_cancelled'),
  });
  expect(await book({ expiresAt: new Date(inDays(-1)) })).toMatchObject(rejected('job_expired'));

  await sql(stack.env.DATABASE_URL, 'alter table seat_bookings rename to away');
  const { id } = await book({ wait: false });
  await until(async () =>
    expect(await lanes.parked()).toMatchObject({ data: [{ type: 'book-seats', jobId: id }] }),
  );
  await sql(stack.env.DATABASE_URL, 'alter table away rename to seat_bookings');
  expect(await jobs.wait(id)).toMatchObject(succeeded({ seats: ['A1'] }));
});

test('events, webhooks and the admin trail', async () => {
  const { events, webhooks } = client;
  const { nextCursor: after } = await events.list({ after: 'now' });
  const { id: jobId } = await client.items.create({ sku: 'bell', stock: 1 });
  expect(await events.list({ after, types: ['item.*'] })).toMatchObject({ data: [{ jobId }] });
  const changes = await client.adminChanges.list({ key: 'item:bell' });
  expect(changes).toMatchObject({ data: [{ key: 'item:bell' }] });

  const copies = () => hooks.messages.filter((message) => message.jobId === jobId).length;
  await until(
    async () => (await client.deliveries.list({ jobId, status: 'sent' })).data.length > 0,
  );
  expect(await webhooks.list()).toMatchObject({ data: [{ name: 'erp' }] });
  expect(await webhooks.replay({ name: 'erp', after })).toMatchObject({ name: 'erp' });
  await until(() => copies() > 1);
});

test('erasures', async () => {
  await client.items.create({ sku: 'hat', stock: 1 });
  const { orderId } = (await client.purchase({ sku: 'hat', userId: 'zoe' })).result;
  const { id } = await client.erasures.create({ userId: 'zoe' });
  await until(async () => (await client.erasures.get(id)).status === 'done');
  expect((await client.orders.get(orderId)).userId).toMatch(/^erased:/);
});
