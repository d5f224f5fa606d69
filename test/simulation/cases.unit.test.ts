// Situations that random seeds reach only now and then, each cut down to the jobs that it takes.
import { CANCELLED } from '../../shared/engine/operations/outcome';
import { BatchError } from '../../shared/engine/scheduling/ports';
import { laneOf } from './jobs';
import { requestOf } from './deployment/operations';
import { ModelWaitingTable } from './postgres/waiting-table';
import { withdraw } from './postgres/withdrawals';
import { schedule, send } from './scenario/clients';
import { crowd } from './scenario/crowd';
import { lockRowsForLong } from './scenario/faults';
import { range } from './scenario/scenario';
import { storm } from './scenario/storm';
import { simulate } from './simulate';
import { Outage } from './world/process';

const SEEDS = 5;

/** Plays the case on one worker that has its lanes, and expects every check to pass. */
async function expectNoFindings(like, settings, play) {
  const scenario = {
    patience: like.patience,
    settingsFor: (world) => ({ ...crowd.settingsFor(world), leaseMs: 500, ...settings }),
    async play(deployment) {
      let count = 0;
      const job = (type, keys, script = {}) =>
        requestOf(`j${(count += 1)}`, type, { keys: keys.split(' '), ...script });
      deployment.startWorker();
      await deployment.world.sleep(400);
      await play({
        deployment,
        job,
        send: (jobs, options) => send(deployment, jobs, options),
        sleep: (ms) => deployment.world.sleep(ms),
      });
    },
  };
  for (const seed of range(SEEDS))
    expect((await simulate(seed, { scenario })).findings).toEqual([]);
}

describe('a job that kills workers', () => {
  const kills = { kills: true };

  test('is failed though a job before it in its entry has failed', () =>
    expectNoFindings(storm, {}, ({ job, send }) =>
      send([job('report', 'a', { failures: 1 }), job('report', 'a', kills), job('report', 'a')]),
    ));

  test('is failed though another killer is before it in its entry', () =>
    expectNoFindings(storm, {}, ({ job, send }) =>
      send([job('report', 'a', kills), job('report', 'a', kills), job('report', 'a')]),
    ));

  test('takes no other job with it when it is cancelled after its fifth death', () =>
    expectNoFindings(storm, {}, async ({ deployment, job, send, sleep }) => {
      const { history, database } = deployment;
      const killer = job('report', 'a', kills);
      await send([killer, job('report', 'a')]);
      while (history.casualties.get(killer.id)?.length !== 5) await sleep(10);
      history.sent.get(killer.id).wasCancelled = true;
      await withdraw(database, killer, { ending: CANCELLED });
    }));

  test.each([
    ['a lost reply', () => new BatchError('blocked', 'The reply was lost')],
    ['an outage', () => new Outage('The request was lost')],
  ])('stays a suspect when its run meets %s before reaching it', async (_, errorOf) => {
    await expectNoFindings(storm, {}, async ({ deployment, job, send, sleep }) => {
      const jobs = [job('report', 'a'), job('report', 'a'), job('report', 'a', kills)];
      const deaths = () => deployment.history.casualties.get(jobs[2].id)?.length ?? 0;
      const { settle } = ModelWaitingTable.prototype;
      let hasMetError = false;
      const spy = jest
        .spyOn(ModelWaitingTable.prototype, 'settle')
        .mockImplementation(function (batch) {
          if (hasMetError || deaths() < 5 || batch.run[0]?.id !== jobs[1].id)
            return settle.call(this, batch);
          hasMetError = true;
          return Promise.reject(errorOf());
        });
      await send(jobs);
      await sleep(20_000);
      spy.mockRestore();
      expect({ hasMetError, deaths: deaths() }).toEqual({ hasMetError: true, deaths: 6 });
    });
  });

  test('takes no stuck job with it that came along in the same claim', () =>
    expectNoFindings(storm, {}, async ({ deployment, job, send, sleep }) => {
      lockRowsForLong(deployment, ['c']);
      await send([job('report', 'a b'), job('report', 'a c'), job('report', 'b d', kills)]);
      await sleep(5000);
    }));
});

describe('slow handlers', () => {
  const slow = { takesMs: 3000 };
  const inCrowd = { isInCrowd: true };

  test.each([3, 4, 5, 6, 7, 10])('leave a slot for another type in a pool of %i', (databasePool) =>
    expectNoFindings(crowd, { databasePool }, async ({ job, send, sleep }) => {
      await send(
        range(6).map((n) => job('report', `slow${n}`, slow)),
        inCrowd,
      );
      await sleep(100);
      await send([job('transfer', 'a')]);
    }),
  );

  test('leave the last slot to a flood and a third type in turn', () =>
    expectNoFindings(crowd, { databasePool: 6 }, async ({ job, send, sleep }) => {
      await send(
        range(3).map((n) => job('report', `slow${n}`, { takesMs: 8000 })),
        inCrowd,
      );
      await sleep(100);
      await send(
        range(80).map(() => job('transfer', 'hot', { takesMs: 80 })),
        inCrowd,
      );
      await sleep(100);
      await send([job('refund', 'a')]);
    }));

  test('do not hold up the other keys of a job that they follow', () =>
    expectNoFindings(crowd, {}, async ({ job, send, sleep }) => {
      await send([job('report', 'a', { takesMs: 300 })]);
      await send([job('transfer', 'a b')]);
      await send([job('report', 'a', slow)], inCrowd);
      await send([job('transfer', 'b')]);
      await sleep(1000);
      await send([job('sell', 'b'), job('transfer', 'c')]);
    }));
});

test('a slow job of a ledger holds up its batch only while that is cut in halves', () =>
  expectNoFindings({ patience: { ms: 5000, check: 'fairness' } }, { lanes: 1 }, ({ job, send }) =>
    Promise.all([
      send([job('sell', 'a', { takesMs: 15_000 })], { isInCrowd: true }),
      send(range(5).map((n) => job('sell', `k${n}`))),
    ]),
  ));

// One worker sees to the timers, so in one of these cases the other worker has the flood.
test.each(['operations-0', 'operations-1'])('a timer passes a flood that was alone in %s', (lane) =>
  expectNoFindings(
    crowd,
    { lanes: 2, flood: { depth: 20, depthAlone: 1000, jobs: 3 } },
    async ({ deployment, job, send, sleep }) => {
      const isInLane = (key) => laneOf(deployment.database.lanes, job('sell', key)) === lane;
      const [hot, other] = [...'abcdefgh'].filter(isInLane);
      deployment.startWorker();
      await sleep(1500);
      const envelope = () => range(10).map(() => job('sell', hot, { takesMs: 20 }));
      await Promise.all(range(20).map(() => send(envelope(), { isInCrowd: true })));
      schedule(deployment, [job('sell', other)], deployment.world.now + 300);
      await sleep(400);
    },
  ),
);

test('a scheduled job has its work after the commit, though its worker dies at the commit', () =>
  expectNoFindings(storm, {}, async ({ deployment, job, sleep }) => {
    const sale = job('sell', 'a');
    schedule(deployment, [sale], deployment.world.now);
    while (!deployment.database.records.byId.has(sale.id)) await sleep(0.01);
    deployment.restart(deployment.workers[0]);
  }));

test('no job is failed for claims whose replies were lost', () =>
  expectNoFindings(storm, {}, async ({ deployment, job, send, sleep }) => {
    const { process } = deployment.workers[0];
    const call = process.call.bind(process);
    let lost = 0;
    process.call = async (atStore) => {
      const reply = await call(atStore);
      if (reply?.entries?.size > 0 && (lost += 1) <= 5) throw new Outage('The reply was lost');
      return reply;
    };
    await send([job('report', 'a')]);
    while (lost < 5) await sleep(100);
  }));

test('a backlog drains over a connection that keeps breaking', () =>
  expectNoFindings(
    storm,
    { headSize: 100, batchSize: 1 },
    async ({ deployment, job, send, sleep }) => {
      const { network, database, history, world } = deployment;
      await Promise.all(range(100).map((n) => send([job('sell', `k${n}`)])));
      network.loss = 0.05;
      while (database.records.byId.size < 100 && world.now < 60_000) await sleep(100);
      expect(database.records.byId.size).toBe(100);
      network.loss = 0;
      history.calmSince = world.now;
    },
  ));

test('an envelope that a frozen API adds to a lane that is gone stalls no other lane', () =>
  expectNoFindings(storm, { lanes: 1 }, async ({ deployment: { redis }, job, send }) => {
    const addLate = (lane, marks) => {
      const requests = [job('sell', 'a')];
      redis.add(lane, { number: redis.note(lane, requests), marks, requests });
    };
    addLate('operations-1', {});
    addLate('operations-0', redis.mark(['operations-1']));
    await send([job('sell', 'b')]);
  }));
