import { connectDatabase, query } from '../../../../shared/platform/postgres/connect';
import { Connection } from '../../../../shared/platform/postgres/connection';
import { databaseErrorKind } from '../../../../shared/platform/postgres/errors';
import { stackPerTest } from '../../../support/stack';
import { until } from '../../../support/until';

const t = stackPerTest();
const TIMEOUT_MS = 60_000;
const PID = 'select pg_backend_pid() as pid';
const BLOCKED = 'select pg_advisory_xact_lock(1)';
const WAITERS = `select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'`;
let db, timeouts;

/** The timeout is too long to pass by itself. A test ends it by hand, so no test races a clock. */
function expireTimeouts(): void {
  for (const [timer, expire] of timeouts) {
    clearTimeout(timer);
    expire();
  }
}

beforeEach(async () => {
  await t.stack.open();
  const databaseUrl = `${t.stack.env.DATABASE_URL}?query_timeout=${TIMEOUT_MS}`;
  db = connectDatabase({ databaseUrl, databasePool: 1, patient: true }, t.stack.log);
  t.stack.adopt({ stop: () => db.destroy() });
  timeouts = new Map();
  const { setTimeout: set, clearTimeout: clear } = globalThis;
  jest.spyOn(globalThis, 'setTimeout').mockImplementation((expire, ms, ...rest) => {
    const timer = set(expire, ms, ...rest);
    if (Number(ms) === TIMEOUT_MS) timeouts.set(timer, expire);
    return timer;
  });
  jest.spyOn(globalThis, 'clearTimeout').mockImplementation((timer) => {
    timeouts.delete(timer);
    clear(timer);
  });
});
afterEach(() => jest.restoreAllMocks());

/** Runs `work`, which must wait for the lock, and lets its queries time out. Gives its error. */
async function timedOut(work: () => Promise<unknown>): Promise<Error> {
  const holder = await t.stack.stores.db.transaction();
  await holder.raw(BLOCKED);
  let failure;
  work().catch((error) => (failure = error));
  await until(async () => (await t.stack.sql(WAITERS)).length > 0);
  await until(() => {
    expireTimeouts();
    return failure !== undefined;
  });
  await holder.rollback();
  return failure;
}

test('a round trip that has ended, well or badly, leaves no timeout to cut its connection', async () => {
  await Connection.using(db, async (connection) => {
    const before = await query(connection, PID);
    await expect(query(connection, 'select 1 / 0')).rejects.toThrow('division by zero');
    expireTimeouts();
    expect(await query(connection, PID)).toEqual(before);
  });
});

test('a round trip that times out is an outage, and the next gets a new connection', async () => {
  const before = await query(db, PID);
  const error = await timedOut(() => Connection.using(db, (each) => query(each, BLOCKED)));
  expect([error.message, databaseErrorKind(error)]).toEqual(['Query read timeout', 'outage']);
  expect(await query(db, PID)).not.toEqual(before);
});

test('a transaction that times out does not swallow later writes', async () => {
  await t.stack.sql('create table notes (text text)');
  await timedOut(() => db.transaction((trx) => query(trx, BLOCKED)));
  await query(db, `insert into notes values ('kept')`);
  expect(await t.stack.sql('select text from notes')).toEqual([{ text: 'kept' }]);
});
