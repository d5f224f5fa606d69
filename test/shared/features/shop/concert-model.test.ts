import crypto from 'node:crypto';
import fc from 'fast-check';
import { describeOutcome } from '../../../../services/cli/drill/judge';
import { ListModel } from '../../../../services/cli/drill/list-model';
import { describeLines } from '../../../../services/cli/drill/model-lines';
import { submissionOf } from '../../../../shared/engine/operations/submission';
import { checks } from '../../../../shared/features';
import { findItems } from '../../../../shared/features/shop/inventory/items';
import { findOrders } from '../../../../shared/features/shop/inventory/orders';
import { listEntries } from '../../../../shared/features/shop/waitlist/listing';
import { findStandings } from '../../../../shared/features/shop/waitlist/standings';
import { batchSettler } from '../../../support/settle';
import { Stack } from '../../../support/stack';

const stack = new Stack();
let deployment;
let settleBatch;

beforeAll(async () => {
  deployment = await (await stack.open()).join();
  settleBatch = await batchSettler(deployment);
});
afterAll(() => stack.stop());

const HOUR = 3_600_000;
const USERS = ['ada', 'bob', 'eve', 'ian', 'joy', 'kim', 'lea', 'max'];
const ROWS = [
  { name: 'A', seats: 2 },
  { name: 'A', seats: 3, from: 3 },
  { name: 'B', seats: 5 },
];
const WIDER_THAN_A_ROW = { quantity: 6, minQuantity: 6, holdSeconds: 600_000 };

const record = (fields) => fc.record(fields, { noNullPrototype: true });
const userId = fc.constantFrom(...USERS);
const quantity = fc.constantFrom(1, 1, 2, 3, 4);
const together = fc.constantFrom(undefined, undefined, false);
const seat = record({ row: fc.constantFrom('A', 'B'), seat: fc.integer({ min: 1, max: 6 }) });
const seats = seat.map((one) => [one]);
const standing = fc.constantFrom('floor', 'balcony');
const variants = fc.shuffledSubarray(['stalls', 'floor', 'balcony'], { minLength: 1 });
const inStalls = record({ variant: fc.constant('stalls'), seats });
const line = fc.oneof(
  record({ variants, quantity, together }),
  record({ variant: fc.constant('stalls'), quantity, together }),
  record({ variant: standing, quantity }),
  inStalls,
);
const terms = {
  userId,
  holdSeconds: fc.constantFrom(undefined, 600_000),
  presale: fc.constantFrom(false, false, true),
};
const step = (weight, type, fields, more = fc.constant({})) => ({
  weight,
  arbitrary: fc.tuple(record(fields), more).map(([a, b]) => ({ type, input: { ...a, ...b } })),
});
const order = fc.nat();
const restock = fc.constantFrom(true, true, true, false);
const anyStep = fc.tuple(
  fc.oneof(
    step(6, 'purchase', terms, line),
    step(2, 'checkout', { ...terms, lines: fc.array(line, { minLength: 2, maxLength: 3 }) }),
    step(7, 'waitlist.join', {
      ...{ userId, variants, quantity, together },
      minQuantity: quantity,
      holdSeconds: fc.constant(600_000),
    }),
    step(1, 'waitlist.join', { userId, variants, together }, fc.constant(WIDER_THAN_A_ROW)),
    step(1, 'waitlist.leave', { userId }),
    step(2, 'order.confirm', { order }),
    step(5, 'order.cancel', { order, restock }),
    step(3, 'order.return', { order, restock, namesSeat: fc.boolean() }),
    step(1, 'item.adjust', { variant: standing, delta: quantity }),
    step(1, 'item.adjust', { delta: fc.constantFrom(1, -1) }, inStalls),
    step(1, 'item.count', { variant: fc.constantFrom('floor', 'stalls'), unsold: fc.nat(4) }),
    step(2, 'item.change', { capacity: fc.constantFrom(null, 4, 8, 12) }),
    step(1, 'item.change', { perUserLimit: fc.constantFrom(null, null, 3) }),
    step(1, 'item.change', { entriesCloseAt: fc.constantFrom(null, null, '2020-01-01T00:00:00Z') }),
    step(1, 'order.import', {
      userId,
      reference: fc.nat(3),
      lines: fc.oneof(inStalls, record({ variant: standing, quantity })).map((one) => [one]),
    }),
    step(1, 'coupon.claim', { userId }),
    step(1, 'an hour passes', {}),
  ),
  fc.constantFrom(false, false, false, true),
);

/** One show, and the model that is told of every request to it. */
class Show {
  seeds = new Map();
  model = new ListModel(this.seeds);
  at = Date.now();
  batch = [];

  constructor(
    readonly sku,
    readonly seen,
  ) {
    const inHours = (hours) => new Date(this.at + hours * HOUR).toISOString();
    this.send('coupon.create', { code: sku, quantity: 9 });
    for (const userId of USERS.slice(0, 3)) this.send('coupon.claim', { code: sku, userId });
    const standing = ['floor', 'balcony'].map((name) => ({ name, stock: 3 }));
    this.send('item.create', {
      sku,
      variants: [{ name: 'stalls', rows: ROWS }, ...standing],
      capacity: 12,
      opensAt: inHours(1),
      presale: { coupon: sku, opensAt: inHours(0) },
    });
  }

  /** A request that its schema refuses, such as one that names a seat twice, is left out. */
  send(type, raw) {
    const operation = deployment.operations.get(type);
    const { data } = operation.schema.safeParse(JSON.parse(JSON.stringify(raw)));
    if (data) this.batch.push({ ...submissionOf(operation, data).request, acceptedAt: this.at++ });
  }

  take({ type, input: { order, presale, namesSeat, ...input } }) {
    const { sku, model } = this;
    if (type === 'an hour passes') return void (this.at += HOUR);
    if (type === 'coupon.claim') return this.send(type, { ...input, code: sku });
    if (presale) input.coupon = sku;
    if (input.lines) input.lines = input.lines.map((each) => ({ sku, ...each }));
    if (input.minQuantity) input.minQuantity = Math.min(input.minQuantity, input.quantity);
    if (type === 'item.count') input.countedAt = new Date().toISOString();
    if (type === 'order.import') {
      Object.assign(input, { reference: sku + input.reference, createdAt: '2020-01-01T00:00:00Z' });
    }
    if (order === undefined) return this.send(type, input.lines ? input : { sku, ...input });

    const live = [...model.orders].filter(([, { lines }]) => lines.length > 0).slice(-6);
    const [orderId, bought] = live[order % live.length] ?? [];
    if (type === 'order.return' && bought) {
      const { variant, seats } = bought.lines[0];
      const named = namesSeat
        ? seats?.slice(0, 1).map(({ row, seat }) => ({ row, seat }))
        : undefined;
      input.lines = [{ sku, variant, quantity: 1, seats: named, restock: input.restock }];
      delete input.restock;
    }
    if (orderId) this.send(type, { orderId, ...input });
  }

  async settle() {
    const requests = this.batch.splice(0);
    const { decided } = await settleBatch(requests);
    const [draw] = await stack.sql('select * from keylane.waitlist_draws where sku = ?', [
      this.sku,
    ]);
    this.seeds.set(this.sku, draw?.seed);
    const rows = await stack.sql('delete from keylane.event_batches returning events');
    const events = rows.flatMap((row) => row.events.split('\n')).map((text) => JSON.parse(text));
    for (const [index, job] of decided.entries()) {
      const { type, input, acceptedAt } = requests[index];
      const offers = events.filter((e) => e.jobId === job.id && e.type === 'waitlist.offered');
      const expected = this.model.apply({
        ...{ type, input, acceptedAt, keys: job.keys ?? [job.key] },
        decidedAt: Date.parse(job.finishedAt),
        orderId: job.result?.orderId,
        offerIds: Object.fromEntries(offers.map(({ data }) => [data.userId, data.orderId])),
      });
      expect([type, input, describeOutcome(job)]).toEqual([type, input, expected]);
      this.seen.add(job.reason ?? job.status);
    }
    for (const { type, data } of events) {
      if (type !== 'waitlist.offered') continue;
      if (data.seats?.length > 1) this.seen.add('an offer of seats');
      if (data.variant !== data.variants[0]) this.seen.add('an offer of a second choice');
    }
    await this.compareOrders();
  }

  async compareOrders() {
    const ids = await stack.sql('select order_id from keylane.order_lines where sku = ?', [
      this.sku,
    ]);
    const stored = await findOrders(
      deployment.db,
      ids.map((row) => row.order_id),
    );
    const describe = ({ status, userId, lines }) => `${status} ${userId} ${describeLines(lines)}`;
    expect(new Map(stored.map((each) => [each.id, describe(each)]))).toEqual(
      new Map([...this.model.orders].map(([id, each]) => [id, describe(each)])),
    );
  }

  async comparePositions() {
    const { sku, model } = this;
    const { waiting, drawn } = model.listOf(sku);
    const expected = Object.fromEntries(
      waiting.map((entry) => {
        const sameLine = waiting.filter(({ variants }) => variants.includes(entry.variants[0]));
        return [entry.userId, drawn ? sameLine.indexOf(entry) + 1 : undefined];
      }),
    );
    const [item] = await findItems(deployment.db, [sku]);
    const page = await listEntries(deployment.db, item, { status: 'waiting', limit: 100 });
    expect(page.data.map((each) => [each.userId, each.position]).sort()).toEqual(
      Object.entries(expected).sort(),
    );
    expect(page.waiting).toBe(waiting.length);
    const askers = USERS.map((userId) => ({ sku, userId }));
    const standings = await findStandings(deployment.db, askers);
    expect(standings.map(({ position }) => position)).toEqual(USERS.map((user) => expected[user]));
  }
}

test('however the line is cut into batches, seats, capacity and offers follow the model', async () => {
  // The seeds of draws decide who is served, so a run can be repeated only if they are fixed too.
  let draws = 0;
  const random = jest
    .spyOn(crypto, 'randomBytes')
    .mockImplementation((size) => Buffer.alloc(size, `${(draws += 1)} `));
  const seen = new Set();
  let run = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(anyStep, { minLength: 60, maxLength: 80 }), async (steps) => {
      const show = new Show(`SHOW${(run += 1)}`, seen);
      for (const [index, [request, endsBatch]] of steps.entries()) {
        if (index === 15) show.at += HOUR;
        show.take(request);
        if (endsBatch) await show.settle();
      }
      await show.settle();
      await show.comparePositions();
    }),
    { seed: 26, numRuns: 30, endOnFailure: true },
  );
  random.mockRestore();
  // This test takes the events away, and sets limits with no time in between.
  for (const { name, sql } of checks.filter(({ name }) => !/event|limits/.test(name)))
    expect([name, await stack.sql(sql)]).toEqual([name, []]);
  // The generator must really reach every rule.
  expect([...seen]).toEqual(
    expect.arrayContaining([
      ...['below_taken', 'sold_out', 'insufficient_stock', 'not_open', 'entries_closed'],
      ...['unknown_seat', 'seat_taken', 'not_together', 'seats_required', 'not_off_sale'],
      ...['has_seats', 'over_capacity', 'already_exists', 'never_enough'],
      ...['an offer of seats', 'an offer of a second choice'],
    ]),
  );
});
