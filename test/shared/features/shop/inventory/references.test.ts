import fc from 'fast-check';
import { expectCleanAudit } from '../../../../support/promises';
import { sharedStack } from '../../../../support/stack';
import { range, tally } from '../../../../support/until';

const t = sharedStack();
const lines = [{ sku: 'lamp', quantity: 1 }];
const act = (order, verb, body = {}) => t.api.run(`${order}/${verb}`, body);
const erase = (userId) => t.api.run('/v1/erasures', { userId });

/** Gives the path of a new order. */
async function buy(userId, terms = {}) {
  const job = await t.api.run('/v1/purchases', { sku: 'lamp', userId, ...terms });
  return `/v1/orders/${job.result.orderId}`;
}
const hold = (userId, terms = {}) => buy(userId, { holdSeconds: 600, ...terms });

beforeAll(() => t.api.run('/v1/items', { sku: 'lamp', stock: 10_000 }));
afterEach(() => expectCleanAudit(t.stack));

test('an order is confirmed under one reference, and refuses any other', async () => {
  const order = await hold('ada');
  expect((await act(order, 'confirm', { reference: 'pay-1' })).result.changed).toBe(true);
  for (const body of [{ reference: 'pay-1' }, {}]) {
    expect((await act(order, 'confirm', body)).result.changed).toBe(false);
  }
  const other = await act(order, 'confirm', { reference: 'pay-2', metadata: { second: true } });
  expect(other).toMatchObject({ status: 'rejected', reason: 'reference_differs' });
  const view = await t.api.get(order);
  expect(view).toMatchObject({ status: 'confirmed', reference: 'pay-1' });
  expect(view).not.toHaveProperty('metadata');
});

test('of payments that come at once, exactly one confirms the order', async () => {
  const order = await hold('ada');
  const jobs = await Promise.all(range(20).map((n) => act(order, 'confirm', { reference: n })));
  expect(tally(jobs)).toEqual({ succeeded: 1, reference_differs: 19 });
  const winner = jobs.findIndex(({ status }) => status === 'succeeded');
  expect((await t.api.get(order)).reference).toBe(String(winner));
});

test('an order that was confirmed with no reference takes the first that comes', async () => {
  const order = await buy('ada');
  const { nextCursor } = await t.api.get('/v1/events?after=now');
  expect((await act(order, 'confirm', { reference: 'late' })).result.changed).toBe(true);
  expect((await act(order, 'confirm', { reference: 'later' })).reason).toBe('reference_differs');
  expect((await t.api.get(`/v1/events?after=${nextCursor}`)).data).toMatchObject([
    { type: 'order.referenced', data: { reference: 'late' } },
  ]);
});

test("returns and a cancel add their references, and never replace the confirm's", async () => {
  const order = await hold('eve', { quantity: 3 });
  await act(order, 'confirm', { reference: 'pay-1' });
  await act(order, 'returns', { lines, reference: 'refund-1' });
  expect((await act(order, 'confirm', { reference: 'pay-1' })).status).toBe('succeeded');
  await act(order, 'returns', { lines: [{ sku: 'lamp', quantity: 9 }], reference: 'refused' });
  await act(order, 'cancel', { reference: 'refund-2' });
  await act(order, 'cancel', { reference: 'too late' });
  await erase('eve');
  expect(await t.api.get(order)).toMatchObject({
    userId: expect.stringMatching(/^erased:/),
    reference: 'pay-1',
    references: [
      { request: 'confirm', reference: 'pay-1' },
      { request: 'return', reference: 'refund-1' },
      { request: 'cancel', reference: 'refund-2' },
    ],
  });
});

test('an order keeps the references of 100 returns, and refuses one more whole', async () => {
  const order = await buy('ada', { quantity: 200 });
  const back = (reference) => act(order, 'returns', { lines, reference });
  expect(tally(await Promise.all(range(101).map(back)))).toEqual({
    succeeded: 100,
    too_many_references: 1,
  });
  const { references } = await t.api.get(order);
  expect(tally([await back(references[0].reference), await back(undefined)])).toEqual({
    succeeded: 2,
  });
  expect(await t.api.get(order)).toMatchObject({ references, lines: [{ returned: 102 }] });
});

test.each([[''], ['x'.repeat(129)], [{}]])('the reference %j is a 400', async (reference) => {
  const { body } = await t.api.send('POST', `${await hold('ada')}/confirm`, { reference });
  expect(body).toMatchObject({ status: 400, field: 'reference' });
});

test('whatever is asked of an erased order, it takes no metadata', async () => {
  const metadata = { address: '1 Private Road' };
  const bodies = {
    confirm: { metadata },
    'confirm with a reference': { metadata, reference: 'pay' },
    extend: { metadata, holdSeconds: 7200 },
    cancel: { metadata },
  };
  const request = fc.constantFrom(...Object.keys(bodies));
  const plans = fc.sample(fc.array(request, { minLength: 1, maxLength: 3 }), {
    seed: 22,
    numRuns: 25,
    examples: [['confirm', 'confirm with a reference']],
  });
  const orders = await Promise.all(plans.map(() => hold('kim', { metadata })));
  await erase('kim');
  const { nextCursor } = await t.api.get('/v1/events?after=now');
  for (const [index, plan] of plans.entries()) {
    for (const name of plan) await act(orders[index], name.split(' ')[0], bodies[name]);
    expect(await t.api.get(orders[index])).not.toHaveProperty('metadata');
  }
  const { data: events } = await t.api.get(`/v1/events?after=${nextCursor}`);
  expect(new Set(events.map(({ type }) => type))).toEqual(
    new Set(['order.confirmed', 'order.referenced', 'order.extended', 'order.cancelled']),
  );
  expect(JSON.stringify(events)).not.toContain(metadata.address);
});
