import { randomUUID } from 'node:crypto';
import { Client } from 'pg';
import { createDatabase } from '../support/stack';
import { groupCommit } from './contenders/group-commit';
import { Pool } from './contenders/pool';
import { advisoryLock, forUpdate, singleUpdate } from './contenders/postgres';
import { skipLocked, versionColumn } from './contenders/postgres';
import { TABLES } from './contenders/sale';
import { settle, withRules } from './contenders/writes';
import { checkBooks, stockShelf } from './rig/books';
import { ruleFaults } from './workloads/rules';

let db, pool;
beforeAll(async () => {
  const url = await createDatabase();
  db = new Client(url);
  await db.connect();
  await db.query(TABLES);
  pool = new Pool(url);
  await pool.resize(3);
});
afterAll(() => Promise.all([db.end(), pool.close()]));

function standOf(buy, books = 'rival') {
  return {
    async shelf(_items, terms) {
      const shelf = { skus: [randomUUID()], ...terms };
      await stockShelf(db, books, shelf);
      return shelf;
    },
    ask: ({ key, body: { userId, sku } }) =>
      buy({ key, userId, skus: [sku], orderId: randomUUID(), expiresAt: '2999-01-01T00:00:00Z' }),
    audit: (shelf, answers) => checkBooks(db, books, shelf, answers),
  };
}

/** Five buyers at once for three units. */
async function sell(stand, userIdOf = (buyer) => `user-${buyer}`) {
  const shelf = await stand.shelf(1, { units: 3 });
  const answers = {};
  await Promise.all(
    [0, 1, 2, 3, 4].map(async (buyer) => {
      const body = { userId: userIdOf(buyer), sku: shelf.skus[0] };
      const { status, reason = status } = await stand.ask({ key: randomUUID(), body });
      answers[reason] = (answers[reason] ?? 0) + 1;
    }),
  );
  return { shelf, answers };
}

test.each([
  ['the single UPDATE', singleUpdate],
  ['FOR UPDATE', forUpdate],
  ['the advisory lock', advisoryLock],
  ['the version column', versionColumn],
  ['group commit', groupCommit],
  ['SKIP LOCKED', skipLocked, 'units'],
])('%s keeps the rules and its books', async (_name, approach, books = 'rival') => {
  const stand = standOf(withRules(pool, await approach({ pool })), books);
  const { shelf, answers } = await sell(stand);
  expect(answers).toEqual({ succeeded: 3, sold_out: 2 });
  expect(await stand.audit(shelf, answers)).toEqual({ oversold: 0, faults: [] });
  expect(await ruleFaults(stand)).toEqual([]);
});

test('the check catches buyers who all read the stock before any of them wrote', async () => {
  const stale = [{ available: 3, held: 0 }];
  const stand = standOf((sale) => pool.use((client) => settle(client, sale, stale)));
  const { shelf, answers } = await sell(stand);
  expect(await stand.audit(shelf, answers)).toEqual({
    oversold: 2,
    faults: ['2 units were oversold', '1 stock rows disagree with their orders'],
  });
});

test('the check catches answers that the tables do not back', async () => {
  const stand = standOf(singleUpdate({ pool }));
  const { shelf } = await sell(stand);
  const { faults } = await stand.audit(shelf, { succeeded: 4, sold_out: 3, queued: 1 });
  expect(faults).toEqual([
    '3 orders for 4 winners',
    '3 outcome rows for 4 winners',
    '2 outcome rows for 3 refusals',
    '1 answers were neither a win nor a refusal: queued',
  ]);
});

test('the check catches a buyer over the limit, and orders that are not holds', async () => {
  const stand = standOf(singleUpdate({ pool }));
  const { shelf, answers } = await sell(stand);
  await db.query(`update orders set status = 'ended', user_id = 'ada' where sku = $1`, shelf.skus);
  expect((await stand.audit(shelf, answers)).faults).toEqual([
    '1 buyers are over the limit',
    '3 orders are not holds',
  ]);
});

test.each([
  ['key', 'a repeat got another answer'],
  ['userId', 'a second try was not refused for the limit'],
])('the rules catch a contender that ignores the %s', async (field, fault) => {
  const buy = withRules(pool, singleUpdate({ pool }));
  const careless = standOf((sale) => buy({ ...sale, [field]: randomUUID() }));
  expect(await ruleFaults(careless)).toContain(fault);
});
