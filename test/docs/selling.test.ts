// People copy the hold-pay-confirm sample, so its own code is run here against a harsh provider.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { createClient } from '../../client';
import { ADMIN_KEY } from '../support/caller';
import { ROOT } from '../support/command';
import { sharedStack } from '../support/stack';
import { stepsOf } from './samples';

const t = sharedStack();
const [{ code }] = stepsOf(readFileSync(path.join(ROOT, 'docs/guides/selling.md'), 'utf8'));
const functions = code.slice(code.indexOf('async function sell'), code.lastIndexOf('console.log'));
let keylane;
let buyers = 0;

beforeAll(async () => {
  keylane = createClient({ url: t.api.url, apiKey: ADMIN_KEY });
  await keylane.items.create({ sku: 'ticket', stock: 1000 });
});

/** The provider acts once for a key, and declines every charge but the first. */
function openShop() {
  const [charges, refunds] = [new Map(), new Map()];
  const provider = {
    async charge(orderId, { idempotencyKey = Symbol() } = {}) {
      const payment = { orderId, id: `p${charges.size}`, paid: charges.size === 0 };
      if (!charges.has(idempotencyKey)) charges.set(idempotencyKey, payment);
      return charges.get(idempotencyKey);
    },
    refund: async (id, { idempotencyKey = Symbol() } = {}) => refunds.set(idempotencyKey, id),
  };
  const sample = new Function('keylane', 'provider', `${functions}; return { sell, onPayment };`);
  return { ...sample(keylane, provider), charges, refunds };
}

test('a click that is repeated, at once or later, is charged once and stays sold', async () => {
  const { sell, charges, refunds } = openShop();
  const click = () => sell('ada', 'click');
  expect([...(await Promise.all([click(), click()])), await click()]).toEqual(
    Array(3).fill('confirmed'),
  );
  expect([charges.size, refunds.size]).toEqual([1, 0]);
  expect((await keylane.orders.list({ userId: 'ada' })).data).toMatchObject([
    { status: 'confirmed' },
  ]);
});

test.each([
  ['its buyer is erased', (_orderId, userId) => t.api.run('/v1/erasures', { userId })],
  [
    'a unit is returned',
    (orderId) =>
      keylane.orders.return({ orderId, lines: [{ sku: 'ticket', quantity: 1 }], reference: 'r1' }),
  ],
  ['the shop cancels it', (orderId) => keylane.orders.cancel({ orderId, reference: 'r1' })],
])('a notice that comes again refunds nothing of an order after %s', async (userId, meanwhile) => {
  const { sell, onPayment, charges, refunds } = openShop();
  expect(await sell(userId, userId)).toBe('confirmed');
  const [payment] = charges.values();
  await meanwhile(payment.orderId, userId);
  await onPayment(payment);
  expect([...refunds.values()]).toEqual([]);
  await onPayment({ ...payment, id: 'second' });
  expect([...refunds.values()]).toEqual(['second']);
});

test("a payment for a hold that was cancelled under that payment's id is refunded", async () => {
  const { onPayment, refunds } = openShop();
  const hold = await keylane.purchase({ sku: 'ticket', userId: 'slow', holdSeconds: 600 });
  const { orderId } = hold.result;
  await keylane.orders.cancel({ orderId, reference: 'p1' });
  expect(await onPayment({ orderId, id: 'p1', paid: true })).toBe('cancelled');
  expect([...refunds.values()]).toEqual(['p1']);
});

test('whatever notices come, a buyer pays once for a confirmed order and else not at all', async () => {
  const step = fc.constantFrom('paid-1', 'paid-1', 'paid-2', 'declined', 'time runs out');
  const rounds = fc.array(fc.array(step, { minLength: 1, maxLength: 2 }), {
    minLength: 1,
    maxLength: 4,
  });
  const endings = new Set();
  await fc.assert(
    fc.asyncProperty(rounds, async (rounds) => {
      const { onPayment, refunds } = openShop();
      const request = { sku: 'ticket', userId: (buyers += 1), holdSeconds: 600 };
      const { orderId } = (await keylane.purchase(request)).result;
      const take = (id) =>
        id === 'time runs out'
          ? t.stack.sql(`update keylane.orders set expires_at = '2000-01-01' where id = ?`, [
              orderId,
            ])
          : onPayment({ orderId, id, paid: id !== 'declined' });
      let wasConfirmed = false;
      for (const together of rounds)
        wasConfirmed =
          (await Promise.all(together.map(take))).includes('confirmed') || wasConfirmed;

      const { status } = await keylane.orders.get(orderId);
      const payments = new Set(rounds.flat().filter((id) => id.startsWith('paid')));
      expect(status === 'confirmed').toBe(wasConfirmed);
      expect(payments.size - refunds.size).toBe(wasConfirmed ? 1 : 0);
      endings.add(status);
    }),
    { seed: 15, numRuns: 40 },
  );
  expect([...endings]).toEqual(expect.arrayContaining(['confirmed', 'cancelled', 'expired']));
});
