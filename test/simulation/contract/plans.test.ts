// PostgreSQL keeps a function's plans. Those that it made for tiny tables must also suit huge ones.
import { succeed } from '../../../shared/engine/operations/outcome';
import { Portion } from '../../../shared/engine/scheduling/portion';
import { endRests } from '../../../shared/engine/waiting/rests';
import { query } from '../../../shared/platform/postgres/connect';
import { stackPerTest } from '../../support/stack';
import { range } from '../../support/until';
import { realStores } from './real';
import { realOperations } from './real-operations';
import { jobOf } from './stores';

const t = stackPerTest();
const OTHERS = 30_000;
const BATCH = { run: [], park: [], end: [], epochs: new Map(), lockWaitMs: 10, brief: false };

/** The second term has what this connection has not yet reported to the server's statistics. */
const PAGES_READ = `
  select sum(pg_stat_get_blocks_fetched(oid) + pg_stat_get_xact_blocks_fetched(oid))::float8 as count
  from pg_class where relnamespace = 'keylane'::regnamespace and relname ~ '^(waiting|line)'`;

test.each([
  ['empty', 0, false],
  ['small and analysed', 80, true],
])(
  'plans made while the tables were %s read few pages beside a backlog',
  async (_, rows, analyses) => {
    await t.stack.open({ KEYLANE_DATABASE_POOL: '1' });
    const deployment = await t.stack.join({ operations: realOperations });
    const { db } = deployment;
    const stores = await realStores(
      deployment,
      (step) => step(),
      (resource) => t.stack.adopt(resource),
    );
    let count = 0;
    const job = (type, key) => jobOf((count += 1), type, { keys: [key] });
    const claim = async (type, room, followers?) => {
      const states = [['ready', room]];
      const want = { type, room, states, cursors: { ready: '' }, breakers: {}, followers };
      const { token, entries } = await stores.table.claim([{ ...want, followerTypes: [type] }], 1);
      return new Portion({ token, claimedAt: 0, leaseMs: 0 }, entries.get(type));
    };

    const parkOthers = (length) =>
      stores.store.settle({ ...BATCH, park: range(length).map(() => job('sell', `k${count}`)) });

    async function serveFewKeys() {
      const park = [job('report', 'a'), job('notify', 'a'), job('notify', 'a')];
      await stores.store.settle({ ...BATCH, park });
      const handled = await claim('report', 1, 9);
      await stores.table.renew([handled.claim]);
      await stores.table.settle({ ...BATCH, run: handled.jobs, claim: handled.claim });
      handled.finish([handled.job.id]);
      await stores.table.release([handled.report]);
      const task = await claim('notify', 1);
      task.end({ job: task.job, ending: succeed() });
      await stores.table.release([task.report]);
      await endRests(db, [park[2].id]);
      await stores.withdraw(park[2], 'cancel');
    }

    async function countPages() {
      const [before] = await query(db, PAGES_READ);
      await serveFewKeys();
      const [after] = await query(db, PAGES_READ);
      return after.count - before.count;
    }

    await parkOthers(rows);
    if (analyses) await query(db, 'analyze');
    const alone = await countPages();
    await parkOthers(OTHERS);
    // Each index has become a level or two deeper.
    expect(await countPages()).toBeLessThan(1.5 * alone);
    expect(await query(db, `select from keylane.lines where key = 'a'`)).toEqual([]);
  },
);
