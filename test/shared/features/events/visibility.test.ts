import { z } from 'zod';
import { defineOperation } from '../../../../shared/engine/operations/operation';
import { succeed } from '../../../../shared/engine/operations/outcome';
import { salesFamily } from '../../../../shared/features/shop/sales/family';
import { runOutHold } from '../../../support/holds';
import { MailServer } from '../../../support/providers';
import { Stack } from '../../../support/stack';
import { until } from '../../../support/until';

const CODE = 'UNTOLD';
const ADDRESS = 'untold@example.com';
const SCOPES = ['events', 'events.admin', 'caller', 'items', 'orders.read', 'coupons', 'carts'];
const keyOf = (scope) => `${scope}-key-0123456789abcdef`;

/** A user's own operation that takes its turn on a coupon. */
const review = defineOperation({
  name: 'review',
  family: salesFamily,
  schema: z.object({ code: z.string() }),
  keys: ({ code }) => `coupon:${code}`,
  handle: async () => succeed({}, [{ type: 'review.done', data: {} }]),
});

const stack = new Stack();
let api;

const readAs = (scope, path) =>
  api.send('GET', path, undefined, { authorization: `Bearer ${keyOf(scope)}` });
const eventsFor = async (scope) => (await readAs(scope, '/v1/events?limit=1000')).body.data;

beforeAll(async () => {
  const mail = stack.adopt(await new MailServer().start());
  const keys = SCOPES.map((scope, index) => `key${index}:${scope}:${keyOf(scope)}`);
  await stack.open({ ...mail.env, KEYLANE_NAMED_KEYS: keys.join() });
  await stack.worker({ operations: [review] });
  api = await stack.api({ operations: [review] });

  const line = { sku: 'tee', quantity: 1 };
  await api.run('/v1/items', { sku: 'tee', stock: 1 });
  await api.run('/v1/coupons', { code: CODE, quantity: 1 });
  await api.run(`/v1/coupons/${CODE}/claims`, { userId: 'ada' });
  const terms = { userId: 'ada', coupon: CODE, holdSeconds: 600 };
  const order = `/v1/orders/${(await api.run('/v1/purchases', { ...line, ...terms })).result.orderId}`;
  await api.run(`${order}/extend`, { holdSeconds: 900 });
  await api.run(`${order}/confirm`);
  await api.run(`${order}/confirm`, { reference: 'pay-1' });
  await api.run(`${order}/returns`, { lines: [line] });
  await api.run(`${order}/cancel`);
  const { orderId } = (await api.run('/v1/checkouts', { lines: [line], ...terms })).result;
  await api.run('/v1/items/tee/waitlist', { userId: 'bo', holdSeconds: 600 });
  await runOutHold(stack, orderId);
  await until(async () => (await api.get(`/v1/orders/${orderId}`)).status === 'expired');
  await api.run('/v1/operations/review', { code: CODE });
  await api.run('/v1/verifications', { channel: 'email', to: ADDRESS });
});
afterAll(() => stack.stop());

test.each(['events', 'caller'])(
  'the scope %s reads no code or address in any event',
  async (scope) => {
    const events = await eventsFor(scope);
    expect(JSON.stringify(events)).not.toMatch(/untold/i);
    expect(events.flatMap(({ type, withheld }) => (withheld ? `${type} ${withheld}` : []))).toEqual(
      [
        ...'held extended confirmed referenced returned cancelled held expired'
          .split(' ')
          .map((what) => `order.${what} data.coupon`),
        'review.done key',
      ],
    );
  },
);

test('the scope events.admin reads every event whole', async () => {
  const events = await eventsFor('events.admin');
  const ofType = (type) => events.find((event) => event.type === type);
  expect(ofType('order.confirmed').data.coupon).toBe(CODE);
  expect(ofType('review.done').key).toBe(`coupon:${CODE}`);
  expect(ofType('verification.requested').data.to).toBe(ADDRESS);
  expect(events.filter(({ withheld }) => withheld)).toEqual([]);
});

test('without admin rights, only orders show a code to a key that does not know it', async () => {
  const [{ id: orderId }] = (await api.get('/v1/orders')).data;
  const known = { sku: 'tee', userId: 'ada', orderId, id: orderId, code: 'GUESS' };
  const { paths } = await api.get('/openapi.json');
  const shown = [];
  for (const scope of SCOPES.filter((each) => !each.endsWith('.admin'))) {
    for (const template of Object.keys(paths).filter((each) => paths[each].get)) {
      const path = template.replace(/{(\w+)}/g, (_all, name) => known[name]);
      const answers = [await readAs(scope, path), await readAs(scope, `${path}?userId=ada`)];
      if (/untold/i.test(JSON.stringify(answers))) shown.push(`${scope} ${template}`);
    }
  }
  expect(shown).toEqual([
    'caller /v1/orders',
    'caller /v1/orders/changes',
    'caller /v1/orders/{orderId}',
    'orders.read /v1/orders',
    'orders.read /v1/orders/changes',
    'orders.read /v1/orders/{orderId}',
  ]);
});
