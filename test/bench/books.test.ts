import { randomUUID } from 'node:crypto';
import { Client } from 'pg';
import { createDatabase } from '../support/stack';
import { readAndSettle, sellIfAvailable, settle } from './contenders/writes';
import { checkBooks, stockShelf } from './rig/books';

let db;
beforeAll(async () => {
  db = new Client(await createDatabase());
  await db.connect();
});
afterAll(() => db.end());

/** Five buyers in turn for three units. */
async function sell(sku, buy) {
  const shelf = { skus: [sku], units: 3 };
  await stockShelf(db, shelf);
  const answers = { succeeded: 0, rejected: 0 };
  for (let buyer = 0; buyer < 5; buyer += 1) {
    const { status } = await buy(db, {
      jobId: randomUUID(),
      orderId: randomUUID(),
      type: 'purchase',
      userId: `user-${buyer}`,
      lines: [{ sku, quantity: 1 }],
      acceptedAt: new Date().toISOString(),
    });
    answers[status] += 1;
  }
  return { shelf, answers };
}

test.each([
  ['the single UPDATE', sellIfAvailable],
  ['a read and a write, in turn', readAndSettle],
])('the check passes %s', async (sku, buy) => {
  const { shelf, answers } = await sell(sku, buy);
  expect(answers).toEqual({ succeeded: 3, rejected: 2 });
  expect(await checkBooks(db, shelf, answers)).toEqual({ oversold: 0, faults: [] });
});

test('the check catches buyers who all read the stock before any of them wrote', async () => {
  const stale = [{ sku: 'stale', available: 3, sold: 0 }];
  const { shelf, answers } = await sell('stale', (client, sale) => settle(client, sale, stale));
  expect(await checkBooks(db, shelf, answers)).toEqual({
    oversold: 2,
    faults: ['2 units were oversold', '1 stock rows disagree with their orders'],
  });
});

test('the check catches answers that the tables do not back', async () => {
  const { shelf } = await sell('boast', sellIfAvailable);
  const { faults } = await checkBooks(db, shelf, { succeeded: 4, rejected: 3, queued: 1 });
  expect(faults).toEqual([
    '3 orders for 4 winners',
    '3 outcome rows for 4 winners',
    '2 outcome rows for 3 refusals',
    '1 answers were not final: queued',
  ]);
});
