// Every test here runs on the simulation's models and on Redis and PostgreSQL, so the two cannot drift apart.
import { unreadable } from '../../../shared/engine/scheduling/retries';
import { succeed } from '../../../shared/engine/operations/outcome';
import { stackPerTest } from '../../support/stack';
import { range, until } from '../../support/until';
import { modelledStores } from './modelled';
import { realStores } from './real';
import { realOperations } from './real-operations';
import { jobOf, LEASE_TICKS, nameOf } from './stores';
import { Walk } from './walk';

/** After a change to the SQL or to a model, try more: CONTRACT_WALKS=200. */
const WALKS = { seeds: Number(process.env.CONTRACT_WALKS ?? 12), steps: 120 };
const [LANE, OTHER_LANE] = ['operations-0', 'operations-multi'];

const t = stackPerTest();

let losesNextReply = false;

async function guard(step) {
  const reply = await step();
  if (!losesNextReply) return reply;
  losesNextReply = false;
  throw new Error('The reply was lost');
}

const modelled = () => modelledStores(guard);

async function real() {
  await t.stack.open();
  const deployment = await t.stack.join({ operations: realOperations });
  return realStores(deployment, guard, (resource) => t.stack.adopt(resource));
}

describe.each([
  ['the models', modelled],
  ['the real stores', real],
])('%s', (_name, open) => {
  let stores;
  let count;
  beforeEach(async () => {
    stores = await open();
    count = 0;
  });
  const job = (type, keys, script?, more?) =>
    jobOf((count += 1), type, { keys: [...keys], ...script }, more);

  describe('in a lane', () => {
    const note = async (lane, rivals = []) => {
      const requests = [job('sell', 'a')];
      const { number, marks } = await stores.note(lane, requests, rivals);
      return { number, marks, requests, size: 100 };
    };
    const send = async (lane, rivals?) => {
      const envelope = await note(lane, rivals);
      await stores.add(lane, envelope);
      return envelope;
    };
    const ownerOf = (lane) => {
      const queues = stores.newQueues();
      queues.open(lane);
      return queues;
    };
    const namesIn = ({ envelopes }) => envelopes.flatMap(({ jobs }) => jobs.map(nameOf));

    test('envelopes stand in the order of their adding, and not of their numbers', async () => {
      const [first, second] = [await note(LANE), await note(LANE)];
      await stores.add(LANE, second);
      await stores.add(LANE, first);
      const head = await ownerOf(LANE).read(LANE);
      expect(second.number).toBeGreaterThan(first.number);
      expect(head.isWhole).toBe(true);
      expect(await stores.newQueues().measure([LANE, OTHER_LANE])).toEqual([
        { lane: LANE, jobs: 2, keys: 1 },
        { lane: OTHER_LANE, jobs: 0, keys: 0 },
      ]);
      expect(namesIn(head)).toEqual(['j2', 'j1']);
    });

    test('a mark is the last number, even before its envelope is added', async () => {
      const { number } = await note(LANE);
      expect((await note(OTHER_LANE, [LANE, 'operations-1'])).marks).toEqual({ [LANE]: number });
      expect(await stores.newQueues().mark([LANE, 'operations-1'])).toEqual({ [LANE]: number });
    });

    test('another worker sees only the envelopes that an owner has taken, also after its death', async () => {
      const [owner, other] = [ownerOf(LANE), stores.newQueues()];
      await send(LANE);
      expect(await other.read(LANE)).toMatchObject({ envelopes: [], isWhole: false });
      await owner.read(LANE);
      await owner.close(LANE);
      expect(namesIn(await other.read(LANE))).toEqual(['j1']);
      await send(LANE);
      expect(namesIn(await ownerOf(LANE).read(LANE))).toEqual(['j1', 'j2']);
    });

    test('an envelope is the same object in every read, and is passed over once it is completed', async () => {
      const owner = ownerOf(LANE);
      await send(LANE);
      const { envelopes } = await owner.read(LANE);
      expect((await owner.read(LANE)).envelopes[0]).toBe(envelopes[0]);
      owner.complete(envelopes);
      expect(await owner.read(LANE)).toEqual({ envelopes: [], isWhole: true });
      await until(async () => expect(await owner.mark([LANE])).toEqual({}));
    });

    test('the owner of an empty lane is woken by an envelope', async () => {
      const owner = ownerOf(LANE);
      await owner.read(LANE);
      await send(LANE);
      await until(async () => (await owner.mark([LANE])) && owner.wakes.includes(LANE));
    });

    test('the lock for other lanes is free again once it is released', async () => {
      const [one, other] = [stores.newQueues(), stores.newQueues()];
      const release = await until(async () => (await one.tryLock()) ?? false);
      release();
      await until(async () => (await other.tryLock()) ?? false);
    });
  });

  describe('in PostgreSQL', () => {
    const settle = (parts, port = stores.store) =>
      port.settle({
        run: [],
        park: [],
        end: [],
        epochs: new Map(),
        lockWaitMs: 10,
        brief: false,
        ...parts,
      });
    const claim = async (type, more?) => {
      const want = {
        type,
        room: 9,
        states: [['ready', 9]],
        cursors: { ready: '' },
        breakers: {},
        ...more,
      };
      const { token, entries } = await stores.table.claim([want], 1);
      return { token, entries: entries.get(type) ?? [] };
    };
    const namesIn = ({ entries }) =>
      entries.map(({ state, jobs }) => `${state} ${jobs.map(nameOf).join(' ')}`);
    const succeedIn = ({ token, entries: [{ position, jobs }] }) => ({
      releases: [{ position, claim: token, state: 'ready', tried: true }],
      done: [jobs[0].id],
      ended: [{ job: jobs[0], ending: succeed() }],
      troubles: [],
    });

    test('a batch under an earlier epoch is fenced', async () => {
      const run = [job('sell', 'a')];
      const epochsFrom = async ({ lane }) => new Map([[lane, (await stores.takeLane(lane)).epoch]]);
      const [earlier, later] = [await epochsFrom(run[0]), await epochsFrom(run[0])];
      await expect(settle({ run, epochs: earlier })).rejects.toMatchObject({
        kind: 'fenced',
        lane: run[0].lane,
      });
      expect((await settle({ run, epochs: later })).final).toMatchObject([{ status: 'succeeded' }]);
    });

    test('a job is parked behind an earlier one on its key, and may come along with it', async () => {
      await settle({ park: [job('sell', 'ab')] });
      const { final, parkedKeys } = await settle({
        run: [job('sell', 'b'), job('sell', 'b'), job('sell', 'c')],
      });
      expect([final.map(nameOf), parkedKeys]).toEqual([['j4'], ['b']]);
      const claimed = await claim('sell', { followers: 9, followerTypes: ['sell'] });
      expect(namesIn(claimed)).toEqual(['ready j1', 'behind j2 j3']);
    });

    test('an outcome counts only until a lapsed claim has gone to another worker', async () => {
      await settle({ park: [job('notify', 'a')] });
      const first = await claim('notify');
      expect((await claim('notify')).entries).toEqual([]);
      for (let ticks = 0; ticks < LEASE_TICKS; ticks += 1) await stores.tick();
      const second = await claim('notify');
      expect(second.entries).toMatchObject([{ lapses: 1 }]);
      expect(await stores.table.release([succeedIn(first)])).toEqual([]);
      expect((await stores.table.release([succeedIn(second)])).map(nameOf)).toEqual(['j1']);
    });

    test('a worker whose schema refuses a job does not clear its lapses', async () => {
      await settle({ park: [job('report', 'a')] });
      await claim('report');
      for (let ticks = 0; ticks < LEASE_TICKS; ticks += 1) await stores.tick();
      const { token, entries } = await claim('report');
      const [{ position, jobs }] = entries;
      const release = { position, claim: token, tried: true, ...unreadable(jobs[0]) };
      await stores.table.release([{ releases: [release], done: [], ended: [], troubles: [] }]);
      expect(await stores.readRows()).toMatchObject([{ state: 'ready', stuck: true, lapses: 1 }]);
    });

    test('a job that was cancelled under a claim that then lapsed is known to have ended', async () => {
      const park = [job('report', 'a'), job('report', 'a')];
      await settle({ park });
      await claim('report');
      await stores.withdraw(park[0], 'cancel');
      for (let ticks = 0; ticks < LEASE_TICKS; ticks += 1) await stores.tick();
      expect((await claim('report')).entries).toMatchObject([{ lapses: 1, known: 'ended' }]);
    });

    test('a claim whose reply was lost is undone by the next, and is no lapse', async () => {
      await settle({ park: [job('notify', 'a')] });
      losesNextReply = true;
      await expect(claim('notify')).rejects.toThrow('The reply was lost');
      expect((await claim('notify')).entries).toMatchObject([{ state: 'ready', lapses: 0 }]);
    });

    test('a retry is the probe of a breaker if no untried task may run', async () => {
      await settle({ park: [job('notify', 'a')] });
      const { token, entries } = await claim('notify');
      const releases = [
        { position: entries[0].position, claim: token, state: 'resting', restMs: 0 },
      ];
      await stores.table.release([{ releases, done: [], ended: [], troubles: [] }]);
      const untried = job('notify', 'bc');
      await settle({ park: [untried] });
      const probe = () =>
        claim('notify', { states: [['retry', 1]], cursors: { retry: '' }, breakers: { '': 1 } });
      expect(namesIn(await probe())).toEqual([]);
      await stores.setPaused(true, untried.lane);
      expect(namesIn(await probe())).toEqual(['retry j1']);
    });

    test('groups take turns, each within its limit', async () => {
      await settle({ park: [...'aaab'].map((group, n) => job('fetch', `${n}`, {}, { group })) });
      expect(namesIn(await claim('fetch', { room: 1, cursors: { ready: 'a' } }))).toEqual([
        'ready j4',
      ]);
      expect(namesIn(await claim('fetch'))).toEqual(['ready j1', 'ready j2']);
    });

    test('keys are looked up, and a look-up that throws fails only its own job', async () => {
      const jobs = [job('confirm', 'ab'), job('confirm', 'c', { lookUpThrows: true })];
      const { failed } = await stores.store.resolveKeys(jobs);
      expect(jobs[0].keys).toEqual(['a', 'b']);
      expect(failed).toEqual([
        { job: jobs[1], ending: { status: 'failed', error: 'The look-up threw' } },
      ]);
    });

    test('a lane exists from the first step of a change that adds it, until the last of one that drops it', async () => {
      const counts = [];
      const layouts = [
        { lanes: 4, next: 5 },
        { lanes: 5, last: 4 },
        { lanes: 5 },
        { lanes: 5, next: 1 },
        { lanes: 1, last: 5 },
        { lanes: 1 },
      ];
      await stores.setPaused(true);
      for (const [index, layout] of layouts.entries()) {
        await stores.writeLayout(index + 1, layout);
        expect(await stores.store.areAllPaused()).toBe(true);
        counts.push((await stores.store.readLaneNames()).length - 1);
      }
      expect(counts).toEqual([5, 5, 5, 5, 5, 1]);
    });
  });
});

describe('a random walk through the ports', () => {
  const seeds = range(WALKS.seeds);
  const diaryOf = (stores, seed) => new Walk(stores, seed).diary(WALKS.steps);

  test.each(seeds)('gives the same answers and rows on both sides (seed %i)', async (seed) => {
    const [expected, actual] = [await diaryOf(modelled(), seed), await diaryOf(await real(), seed)];
    for (const [step, entry] of actual.entries()) expect(entry).toEqual(expected[step]);
  });

  test('meets every kind of answer', async () => {
    let text = '';
    for (const seed of seeds) text += JSON.stringify(await diaryOf(modelled(), seed));
    const answers = {
      error: ['fenced', 'paused', 'lost', 'blocked', 'defect'],
      known: ['ended', 'expired', 'key-used', 'key-in-use'],
      state: ['behind', 'ready', 'claimed', 'resting', 'retry'],
      reason: ['idempotency_key_reused', 'job_cancelled', 'job_expired'],
      stopWith: ['rejected', 'failed'],
    };
    const wanted = Object.entries(answers).flatMap(([field, all]) =>
      all.map((each) => `"${field}":"${each}"`),
    );
    expect(wanted.filter((each) => !text.includes(each))).toEqual([]);
  });
});
