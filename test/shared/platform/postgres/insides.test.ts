// What shared/platform/postgres/insides.ts assumes. Run these before changing pg's or knex's version.
import manifest from '../../../../package.json';
import { PostgresClient } from '../../../../shared/platform/postgres/client';
import { connectDatabase, query } from '../../../../shared/platform/postgres/connect';
import { Connection } from '../../../../shared/platform/postgres/connection';
import {
  knexClientOf,
  onServerError,
  parseArray,
  prepareValue,
  retire,
  socketOf,
} from '../../../../shared/platform/postgres/insides';
import { proxied } from '../../../support/proxied';
import { stackPerTest } from '../../../support/stack';
import { until } from '../../../support/until';

const t = stackPerTest();
const PID = 'select pg_backend_pid() as pid';
const SYNC = 'S\0\0\0\x04';

async function open() {
  await t.stack.open();
  const proxy = await proxied(t.stack, t.stack.env.DATABASE_URL);
  const db = connectDatabase({ databaseUrl: proxy.url, databasePool: 2 }, t.stack.log);
  t.stack.adopt({ stop: () => db.destroy() });
  return { db, proxy };
}

test.each(['pg', 'knex'])('%s is pinned to the version that is tested', (name) => {
  expect(manifest.dependencies[name]).toBe(jest.requireActual(`${name}/package.json`).version);
});

describe('pg', () => {
  test('writes values and reads arrays', () => {
    expect([7, null, { a: 1 }, ['a"', null]].map((value) => prepareValue(value))).toEqual([
      '7',
      null,
      '{"a":1}',
      '{"a\\"",NULL}',
    ]);
    expect(parseArray('{1,NULL,"2"}', Number)).toEqual([1, null, 2]);
  });

  test('sends a round trip with one Sync, and gives each statement its own reply', async () => {
    const { db, proxy } = await open();
    await Connection.using(db, async (connection) => {
      let sent = '';
      proxy.tamper = (chunk) => {
        sent += chunk.toString('latin1');
        return 'pass';
      };
      const replies = await connection.sendAll([
        'create temporary table notes (n integer)',
        { sql: 'insert into notes values (?), (?)', values: [1, 2] },
        '',
        'select sum(n)::integer from notes',
      ]);
      expect(replies).toEqual([
        { rows: [], rowCount: 0 },
        { rows: [], rowCount: 2 },
        { rows: [], rowCount: 0 },
        { rows: [{ sum: 3 }], rowCount: 1 },
      ]);
      expect(sent.split(SYNC)).toEqual([expect.stringContaining('from notes'), '']);
    });
  });

  test('ends a round trip at an error, reports that error, and answers the next', async () => {
    const { db } = await open();
    await Connection.using(db, async (connection) => {
      const heard = [];
      onServerError(connection.client, ({ code }) => heard.push(code));
      const steps = ['select 1', 'select 1 / 0', 'select 2'].map((sql) => query(connection, sql));
      connection.flush();
      steps.push(query(connection, 'select 3'));
      const endings = (await Promise.allSettled(steps)).map(({ status }) => status);
      expect(endings).toEqual(['fulfilled', 'rejected', 'rejected', 'fulfilled']);
      expect(heard).toEqual(['22012']);
    });
  });

  test('sends without waiting for replies, and fails all that is open if the socket closes', async () => {
    const { db, proxy } = await open();
    await Connection.using(db, async (connection) => {
      let sent = '';
      proxy.tamper = (chunk) => {
        sent += chunk.toString('latin1');
        return 'pass';
      };
      proxy.silence('reply');
      const steps = Promise.allSettled([
        query(connection, 'select 1'),
        connection.raw(`select 'second'`, []),
      ]);
      await until(() => sent.includes('second'));
      socketOf(connection.client).destroy();
      expect((await steps).map(({ status }) => status)).toEqual(['rejected', 'rejected']);
    });
  });

  test('can be made to send a text as one statement', async () => {
    const { db } = await open();
    const sending = Connection.using(db, (connection) => connection.raw('select 1; select 2', []));
    await expect(sending).rejects.toThrow('multiple commands');
  });
});

describe('knex', () => {
  test("opens Keylane's client, and hands it out again unless it was retired", async () => {
    const { db } = await open();
    const before = await query(db, PID);
    await Connection.using(db, async (connection) => {
      expect(connection.client).toBeInstanceOf(PostgresClient);
      expect(await query(connection, PID)).toEqual(before);
      retire(connection.client, 'The test says so');
    });
    expect(await query(db, PID)).not.toEqual(before);
  });

  test('gets connections for queries and transactions from acquireConnection', async () => {
    const { db } = await open();
    const acquire = jest.spyOn(knexClientOf(db), 'acquireConnection');
    await query(db, PID);
    await db.transaction((trx) => query(trx, PID));
    expect(acquire).toHaveBeenCalledTimes(2);
  });

  test('lets the size of an open pool be changed', async () => {
    const { db } = await open();
    const { pool } = knexClientOf(db);
    pool.max = 1;
    const [first, second] = await Promise.all([query(db, PID), query(db, PID)]);
    expect(second).toEqual(first);
    expect([pool.numUsed(), pool.numFree()]).toEqual([0, 1]);
  });

  test('numbers the places of values', async () => {
    const { db } = await open();
    expect(knexClientOf(db).positionBindings('? \\? ?')).toBe('$1 ? $2');
  });
});
