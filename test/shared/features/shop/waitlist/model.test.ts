import crypto, { createHmac } from 'node:crypto';
import fc from 'fast-check';
import { submissionOf } from '../../../../../shared/engine/operations/submission';
import { checks } from '../../../../../shared/features';
import { findEntry } from '../../../../../shared/features/shop/waitlist/listing';
import { batchSettler } from '../../../../support/settle';
import { Stack } from '../../../../support/stack';

const stack = new Stack();
let deployment;
let settleBatch;

beforeAll(async () => {
  deployment = await (await stack.open()).join();
  settleBatch = await batchSettler(deployment);
});
afterAll(() => stack.stop());

const HOUR = 3_600_000;
const USERS = ['ada', 'bob', 'eve', 'ian', 'joy', 'kim'];

/** The rules of docs/guides/waitlist.md, one request at a time, with every list whole and in an array. */
class Model {
  items = new Map();
  orders = [];

  constructor(private seeds) {}

  allowance(item, userId) {
    const counts = (other) =>
      other === item || (item.limitGroup && other.limitGroup === item.limitGroup);
    const own = this.orders.filter((o) => o.userId === userId && o.live && counts(o.item));
    return (item.perUserLimit ?? Infinity) - own.reduce((sum, o) => sum + o.quantity, 0);
  }

  place(item, { userId, variant }, quantity, held) {
    item.free[variant] -= quantity;
    const order = { item, userId, variant, quantity, held, live: true };
    this.orders.push(order);
    return order;
  }

  end(order) {
    if (order.live) order.item.free[order.variant] += order.quantity;
    order.live = order.held = false;
  }

  move(item, at) {
    if (at < Date.parse(item.opensAt)) {
      if (!item.entrants) [item.entrants, item.draws] = [[], item.draws + 1];
      return;
    }
    if (item.entrants) {
      const seed = this.seeds.get(`${item.sku} ${item.draws}`);
      const ticket = ({ userId }) => createHmac('sha256', seed).update(userId).digest('hex');
      item.line.push(...item.entrants.sort((a, b) => (ticket(a) < ticket(b) ? -1 : 1)));
      item.entrants = undefined;
    }
    if (item.archived || at >= Date.parse(item.closesAt)) return;
    for (const variant of Object.keys(item.free)) {
      for (const entry of item.line.filter((each) => each.variant === variant)) {
        if (item.free[variant] === 0) break;
        item.line = item.line.filter((each) => each !== entry);
        const units = Math.min(
          entry.quantity,
          item.free[variant],
          this.allowance(item, entry.userId),
        );
        if (units > 0) item.offers.set(entry.userId, this.place(item, entry, units, true));
      }
    }
  }

  decide(item, type, input, at) {
    const { userId, variant, quantity } = input;
    const isShut = item.archived || at >= Date.parse(item.closesAt);
    const waits = [...item.line, ...(item.entrants ?? [])].some((each) => each.userId === userId);
    if (type === 'item.change') Object.assign(item, input);
    else if (type === 'item.adjust') item.free[variant] += input.delta;
    else if (type === 'order.cancel') this.end(input.order);
    else if (type === 'waitlist.clear') item.line = [];
    else if (type === 'waitlist.leave') {
      const offer = item.offers.get(userId);
      if (!waits && !offer) return 'not_waiting';
      if (offer?.held) this.end(offer);
      item.offers.delete(userId);
      item.line = item.line.filter((each) => each.userId !== userId);
      item.entrants = item.entrants?.filter((each) => each.userId !== userId);
    } else if (type === 'waitlist.join') {
      if (isShut) return 'closed';
      if (waits || item.offers.get(userId)?.held) return 'already_waiting';
      if (quantity > this.allowance(item, userId)) return 'limit_reached';
      item.offers.delete(userId);
      (item.entrants ?? item.line).push(input);
    } else {
      if (item.archived) return 'closed';
      if (at < Date.parse(item.opensAt)) return 'not_open';
      if (isShut) return 'closed';
      if (quantity > this.allowance(item, userId)) return 'limit_reached';
      if (item.free[variant] < quantity)
        return item.free[variant] ? 'insufficient_stock' : 'sold_out';
      this.place(item, input, quantity, false);
    }
    return 'succeeded';
  }

  apply({ type, input, at }) {
    if (type === 'item.create') {
      const free = Object.fromEntries(input.variants.map(({ name, stock }) => [name, stock]));
      this.items.set(input.sku, { ...input, free, line: [], offers: new Map(), draws: 0 });
    }
    const item = input.order?.item ?? this.items.get(input.sku);
    this.move(item, at);
    const outcome = type === 'item.create' ? 'succeeded' : this.decide(item, type, input, at);
    this.move(item, at);
    return outcome;
  }
}

const sku = fc.constantFrom('a', 'a', 'b');
const variant = fc.constantFrom('M', 'M', 'L');
const userId = fc.constantFrom(...USERS);
const quantity = fc.constantFrom(1, 1, 2, 3);
const step = (weight, type, fields) => ({
  weight,
  arbitrary: fc.record({
    type: fc.constant(type),
    input: fc.record(fields, { noNullPrototype: true }),
  }),
});
const rule = fc.constantFrom(
  ...[{ perUserLimit: 1 }, { perUserLimit: 3 }, { perUserLimit: null }, { limitGroup: 'g' }],
  ...[{ perUserLimit: 1 }, { perUserLimit: 1, limitGroup: 'g' }],
  ...[{ archived: true }, { archived: false }, { archived: false }],
  ...[{ opensIn: 1 }, { opensIn: 2 }, { opensAt: null, closesAt: null }, { closesIn: 1 }],
);
const anyStep = fc.tuple(
  fc.oneof(
    step(10, 'waitlist.join', {
      sku,
      variant,
      userId,
      quantity,
      holdSeconds: fc.constant(600_000),
    }),
    step(2, 'waitlist.leave', { sku, userId }),
    step(3, 'purchase', { sku, variant, userId, quantity }),
    step(3, 'item.adjust', { sku, variant, delta: quantity }),
    step(3, 'order.cancel', { index: fc.nat() }),
    step(3, 'item.change', { sku, rule }),
    step(1, 'waitlist.clear', { sku }),
    step(2, 'an hour passes', {}),
  ),
  fc.constantFrom(false, false, false, false, true),
);

test('however the line is cut into batches, offers and positions are those of the rules', async () => {
  // The seeds of draws decide who is served, so a run can be repeated only if they are fixed too.
  let draws = 0;
  const random = jest
    .spyOn(crypto, 'randomBytes')
    .mockImplementation((size) => Buffer.alloc(size, `${(draws += 1)} `));
  const seen = new Set();
  let run = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(anyStep, { minLength: 40, maxLength: 60 }), async (steps) => {
      const prefix = `${(run += 1)}-`;
      const seeds = new Map();
      const model = new Model(seeds);
      let at = Date.now();
      const inHours = (hours) => new Date(at + hours * HOUR).toISOString();
      const variants = ['M', 'L'].map((name) => ({ name, stock: 2 }));
      let batch = [
        { sku: `${prefix}a`, variants, opensAt: inHours(1), limitGroup: `${prefix}g` },
        { sku: `${prefix}b`, variants, perUserLimit: 3 },
      ].map((input) => ({ type: 'item.create', input, at }));

      const settle = async () => {
        const requests = batch.map(({ type, input: { order, ...input }, at }) => ({
          ...submissionOf(deployment.operations.get(type), order ? { orderId: order.id } : input)
            .request,
          acceptedAt: at,
        }));
        const { decided } = await settleBatch(requests);
        for (const row of await stack.sql('select * from keylane.waitlist_draws'))
          seeds.set(`${row.sku} ${row.number}`, row.seed);
        const before = model.orders.length;
        const outcomes = decided.map((job) => job.reason ?? job.status);
        expect(outcomes).toEqual(batch.map((each) => model.apply(each)));
        const rows = await stack.sql('delete from keylane.event_batches returning events');
        const events = rows
          .flatMap((row) => row.events.split('\n'))
          .map((line) => JSON.parse(line));
        const placed = events.filter(({ type }) => /^order.(held|confirmed)/.test(type));
        expect(placed.map(({ data: { userId, lines } }) => ({ userId, ...lines[0] }))).toEqual(
          model.orders.slice(before).map(({ item, userId, variant, quantity }) => ({
            userId,
            sku: item.sku,
            variant,
            quantity,
          })),
        );
        placed.forEach(({ data }, index) => (model.orders[before + index].id = data.id));
        for (const each of outcomes) seen.add(each);
        for (const { type, data } of events)
          seen.add(`${type} ${data.reason ?? data.number ?? ''}`.trim());
        batch = [];
      };

      for (const [{ type, input: drawn }, endsBatch] of steps) {
        const { index, rule: { opensIn, closesIn, ...rule } = {}, ...rest } = drawn;
        const input = { ...rest, ...rule, sku: prefix + rest.sku };
        if (opensIn) Object.assign(input, { opensAt: inHours(opensIn), closesAt: null });
        if (closesIn) Object.assign(input, { opensAt: null, closesAt: inHours(closesIn) });
        if (input.limitGroup) input.limitGroup = `${prefix}g`;
        if (type === 'order.cancel') input.order = model.orders[index % model.orders.length];
        if (type === 'an hour passes') at += HOUR;
        else if (type !== 'order.cancel' || input.order) batch.push({ type, input, at: (at += 1) });
        if (endsBatch && batch.length > 0) await settle();
      }
      if (batch.length > 0) await settle();

      for (const { sku, line } of model.items.values()) {
        for (const userId of USERS) {
          const variant = line.find((each) => each.userId === userId)?.variant;
          const index = line
            .filter((each) => each.variant === variant)
            .findIndex((each) => each.userId === userId);
          expect((await findEntry(deployment.db, sku, userId))?.position ?? 0).toBe(index + 1);
        }
      }
    }),
    { seed: 17, numRuns: 40, endOnFailure: true },
  );
  random.mockRestore();
  // This test takes the events away, and sets limits with no time in between.
  for (const { name, sql } of checks.filter(({ name }) => !/event|limits/.test(name)))
    expect([name, await stack.sql(sql)]).toEqual([name, []]);
  // The generator must really reach every rule.
  expect([...seen]).toEqual(
    expect.arrayContaining([
      ...['already_waiting', 'closed', 'limit_reached', 'not_open', 'not_waiting', 'sold_out'],
      ...['offered', 'left', 'dropped cleared', 'dropped limit_reached', 'drawn 2'].map(
        (what) => `waitlist.${what}`,
      ),
    ]),
  );
});

async function settleAt(acceptedAt, ...steps) {
  const requests = steps.map(([type, input]) => ({
    ...submissionOf(deployment.operations.get(type), input).request,
    acceptedAt,
  }));
  return (await settleBatch(requests)).decided;
}

const joining = (sku, userId) => ['waitlist.join', { sku, userId, quantity: 1, holdSeconds: 600 }];

test('a join from before the opening that comes after the draw queues behind it', async () => {
  const [sku, opensAt] = ['skewed', Date.now() + HOUR];
  const item = { sku, stock: 0, opensAt: new Date(opensAt).toISOString() };
  await settleAt(opensAt - 2, ['item.create', item], joining(sku, 'ada'));
  await settleAt(opensAt, ['waitlist.advance', { sku }]);
  const [late] = await settleAt(opensAt - 1, joining(sku, 'bob'));
  expect(late.result).toEqual({ status: 'waiting' });
  expect((await findEntry(deployment.db, sku, 'bob')).position).toBe(2);
});

test('while offers are still being made, exactly the surplus can be bought', async () => {
  const sku = 'surplus';
  const joins = Array.from({ length: 1010 }, (_, index) => joining(sku, `u${index}`));
  await settleAt(Date.now(), ['item.create', { sku, stock: 0 }], ...joins);
  const buying = (quantity) => ['purchase', { sku, userId: 'bot', quantity }];
  const [, ...purchases] = await settleAt(
    Date.now(),
    ['item.adjust', { sku, delta: 1012 }],
    ...[3, 2, 1].map(buying),
  );
  expect(purchases).toMatchObject([
    { reason: 'insufficient_stock', available: 2, waiting: 10 },
    { status: 'succeeded' },
    { reason: 'sold_out' },
  ]);
});
