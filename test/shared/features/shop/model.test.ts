import fc from 'fast-check';
import { describeOutcome } from '../../../../services/cli/drill/judge';
import { ListModel } from '../../../../services/cli/drill/list-model';
import { submissionOf } from '../../../../shared/engine/operations/submission';
import { freshId } from '../../../../shared/engine/routing/ids';
import { findItem } from '../../../../shared/features/shop/inventory/items';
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
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const small = fc.integer({ min: 1, max: 3 });
const userId = fc.constantFrom('ada', 'bob', 'eve');
const place = fc.constantFrom(
  ...[{ sku: 'a' }, { sku: 'a' }, { sku: 'b' }, { sku: 'b' }, { sku: 'c' }],
  ...[{ sku: 's', variant: 'L' }, { sku: 's', variant: 'M' }, { sku: 's' }],
);
const line = fc.tuple(place, small).map(([where, quantity]) => ({ ...where, quantity }));
const lines = fc.uniqueArray(line, {
  minLength: 1,
  maxLength: 3,
  selector: (l) => l.sku + l.variant,
});
const coupon = fc.constantFrom(undefined, undefined, undefined, 'X');
// A cart only grows, and nothing that was bought has left it yet.
const cart = fc.tuple(fc.constantFrom('k', 'l'), small).map(([cart, size]) => ({
  cart,
  cartVersion: `${cart}.${size}`,
  cartDeducted: [],
  lines: [{ sku: 'a', quantity: size }, ...(size > 1 ? [{ sku: 'b', quantity: 1 }] : [])],
}));
const holdSeconds = optional(fc.constant(3600));
const inHours = (hours) => new Date(Date.now() + hours * HOUR).toISOString();
const request = (type, fields, extra = fc.constant({})) =>
  fc
    .tuple(fc.record(fields), extra)
    .map(([input, more]) => ({ type, input: { ...input, ...more } }));
const onOrder = (type, fields = {}) => request(type, { order: fc.nat(), ...fields });
const rules = fc.constantFrom(
  ...[{ perUserLimit: 2 }, { perUserLimit: 4 }, { perUserLimit: null }],
  ...[{ opensAt: inHours(1) }, { closesAt: inHours(0.5) }, { opensAt: null, closesAt: null }],
  ...[{ limitGroup: 'g' }, { limitGroup: 'g', perUserLimit: 3 }, { limitGroup: null }],
  ...[{ archived: true }, { archived: false }],
  ...[{ opensAt: inHours(-1) }, { closesAt: inHours(-2) }, { opensAt: inHours(-1) }],
);

const anyRequest = fc.oneof(
  { weight: 5, arbitrary: request('purchase', { userId, holdSeconds, coupon }, line) },
  { weight: 2, arbitrary: request('checkout', { userId, holdSeconds, lines, coupon }) },
  { weight: 1, arbitrary: request('checkout', { userId }, cart) },
  { weight: 2, arbitrary: request('item.adjust', { delta: fc.constantFrom(-2, 1, 4) }, place) },
  {
    weight: 1,
    arbitrary: request('item.create', { sku: fc.constantFrom('a', 'c'), stock: small }),
  },
  { weight: 2, arbitrary: request('item.change', { sku: fc.constantFrom('a', 'b', 's') }, rules) },
  {
    weight: 1,
    arbitrary: request('item.add-variant', {
      sku: fc.constantFrom('a', 's'),
      name: fc.constantFrom('L', 'XL'),
      stock: small,
    }),
  },
  // Counted just before the step that many places back, so that moves lie on both sides of it.
  {
    weight: 2,
    arbitrary: request('item.count', { unsold: fc.nat(8), stepsAgo: fc.nat(12) }, place),
  },
  {
    weight: 1,
    arbitrary: onOrder('order.cancel', { ifStatus: fc.constantFrom('held', 'confirmed') }),
  },
  {
    weight: 3,
    arbitrary: onOrder('order.return', { units: fc.constantFrom(1, 1, 2), restock: fc.boolean() }),
  },
  {
    weight: 1,
    arbitrary: request('coupon.change', {
      code: fc.constant('X'),
      quantity: small,
      disabled: fc.constantFrom(false, false, true),
    }),
  },
  ...['confirm', 'cancel', 'expire'].map((verb) => ({
    weight: 2,
    arbitrary: onOrder(`order.${verb}`),
  })),
  { weight: 1, arbitrary: onOrder('order.extend', { holdSeconds: fc.constant(3 * 3600) }) },
  {
    weight: 1,
    arbitrary: request('coupon.create', {
      code: fc.constant('X'),
      quantity: small,
      perUserLimit: small,
    }),
  },
  { weight: 2, arbitrary: request('coupon.claim', { code: fc.constant('X'), userId }) },
  { weight: 1, arbitrary: request('coupon.redeem', { code: fc.constant('X'), userId }) },
);

const anyStep = fc.record({
  request: anyRequest,
  /** Accepted two hours from now, when a hold that was not extended has run out. */
  late: fc.constantFrom(false, false, true),
  /** What follows the step: more of the batch, its end, or its end and a replay of it. */
  then: fc.constantFrom('more', 'more', 'more', 'more', 'cut', 'replay'),
});

const variants = [
  { name: 'L', stock: 4 },
  { name: 'M', stock: 4 },
];
const opening = [
  { sku: 'a', stock: 8 },
  { sku: 'b', stock: 5 },
  { sku: 's', variants, perUserLimit: 3 },
].map((input) => ({ request: { type: 'item.create', input }, then: 'more' }));

test('however the line is cut into batches, outcomes are those of one request at a time', async () => {
  const outcomesSeen = new Set();
  await fc.assert(
    fc.asyncProperty(fc.array(anyStep, { minLength: 40, maxLength: 70 }), async (steps) => {
      for (const table of [
        'waitlists',
        'waitlist_draws',
        'stock',
        'items',
        'orders',
        'holdings',
        'order_lines',
        'coupons',
        'claims',
        'stock_moves',
      ]) {
        await stack.sql(`delete from keylane.${table}`);
      }
      const model = new ListModel(new Map());
      let batch = [];
      const times = [];
      for (const [index, { request, late, then }] of [...opening, ...steps].entries()) {
        // Callers learn an order's id only once its batch has committed.
        const orders = [...model.orders.keys()];
        const { order, units, stepsAgo, ...input } = request.input;
        if (order !== undefined)
          input.orderId = orders[order % orders.length] ?? freshId({ set: 0, keyHash: 0 });
        if (units) {
          const bought = model.orders.get(input.orderId)?.lines[0] ?? { sku: 'a' };
          input.lines = [{ ...bought, quantity: units }];
        }
        times.push(new Date(Date.now() - 1).toISOString());
        if (stepsAgo !== undefined) input.countedAt = times.at(-1 - stepsAgo) ?? times[0];
        const queued = submissionOf(deployment.operations.get(request.type), input);
        batch.push({ ...queued.request, acceptedAt: Date.now() + (late ? 2 * HOUR : 0) });
        if (then === 'more' && index < opening.length + steps.length - 1) continue;

        const { decided } = await settleBatch(batch);
        for (const [position, job] of decided.entries()) {
          const { type, input, acceptedAt } = batch[position];
          const facts = {
            acceptedAt,
            keys: [],
            decidedAt: Date.parse(job.finishedAt),
            orderId: job.result?.orderId,
          };
          const sent = JSON.parse(JSON.stringify(input));
          expect(`${type} ${describeOutcome(job)}`).toBe(
            `${type} ${model.apply({ type, input: sent, ...facts })}`,
          );
          outcomesSeen.add(job.reason ?? job.status);
        }
        expect(decided).toHaveLength(batch.length);
        if (then === 'replay') expect((await settleBatch(batch)).decided).toEqual([]);
        batch = [];
      }
      expect(await stack.sql('select redeemed from keylane.coupons')).toEqual(
        [...model.coupons.values()].map(({ spent }) => ({ redeemed: spent.length })),
      );
      for (const sku of model.items.keys()) {
        expect(await findItem(deployment.db, sku)).toMatchObject({
          held: model.units(sku, ({ status }) => status === 'held'),
          sold: model.units(sku, ({ status }) => status === 'confirmed'),
          total: [...model.items.get(sku).shelves.keys()].reduce(
            (sum, variant) => sum + model.total(sku, variant),
            0,
          ),
        });
      }
    }),
    { seed: 20_261_231, numRuns: 60 },
  );
  // The generator must really reach every rule.
  expect([...outcomesSeen].sort()).toEqual(
    `already_exists already_redeemed below_claimed cancelled closed coupon_disabled empty_cart expired
     has_no_variants insufficient_stock invalid_window limit_reached not_claimed not_confirmed not_due
     not_open sold_out stale_count status_differs succeeded too_many_returned unknown_coupon
     unknown_item unknown_order unknown_variant`.split(/\s+/),
  );
});
