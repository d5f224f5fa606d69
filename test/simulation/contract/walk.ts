import { noticeTypeOf } from '../../../shared/engine/jobs/notices';
import { idempotencyDigest } from '../../../shared/engine/routing/ids';
import { defaultFamily } from '../../../shared/engine/routing/lanes';
import { reject, succeed } from '../../../shared/engine/operations/outcome';
import type { Submission } from '../../../shared/engine/operations/submission';
import { withFollowers } from '../../../shared/engine/scheduling/entries';
import type {
  Batch,
  Entry,
  LaneJob,
  Report,
  Settlement,
  Want,
} from '../../../shared/engine/scheduling/ports';
import { BatchError } from '../../../shared/engine/scheduling/ports';
import { Portion } from '../../../shared/engine/scheduling/portion';
import { OPERATIONS } from '../deployment/operations';
import { routeOf } from '../jobs';
import { anyKeys, range } from '../scenario/scenario';
import { World } from '../world/world';
import type { Stores } from './stores';
import { jobOf, LANES, nameOf, TICK_MS, UNFINISHED_KEY, UNKNOWN_TYPE } from './stores';

const KEYS = [...'abcdefghijklmnop'];
const GROUPS = ['east', 'north', 'west'];
const EMPTY_BATCH: Batch = {
  run: [],
  park: [],
  end: [],
  epochs: new Map(),
  lockWaitMs: 10,
  brief: false,
};
const OFTEN = ['admit', 'claim', 'claim', 'work', 'work', 'giveBack', 'withdraw', 'renew'] as const;
const SELDOM = [
  'repeatReport',
  'expire',
  'pause',
  'takeLane',
  'setTimer',
  'admitTimers',
  'lockRow',
  'readLines',
] as const;
const FAILED = { status: 'failed', error: 'Imposed' } as const;

function followUpOf(request: LaneJob): Submission {
  return { request, family: defaultFamily, route: routeOf(request), urgent: false, size: 0 };
}

function describe(settling: Promise<Settlement>): Promise<object> {
  return settling.then(
    ({ final, parkedKeys, unfinished }) => ({
      final: final.map((job) => `${nameOf(job)} ${job.status}`).sort(),
      parkedKeys: [...new Set(parkedKeys)].sort(),
      unfinished: unfinished.map(({ job }) => nameOf(job)).sort(),
    }),
    (error: unknown) => {
      if (error instanceof BatchError) return { error: error.kind };
      throw error;
    },
  );
}

/**
 * Uses the ports at random, as careless workers might. The seed and the answers so far decide each
 * step. So two stores that keep the same contract give the same diary.
 */
export class Walk {
  private readonly dice: World;
  private readonly types: string[];
  private readonly jobs: LaneJob[] = [];
  private readonly portions: Portion[] = [];
  private readonly epochs = new Map<string, string>();
  private lastReports: Report[] = [];
  private unlock?: () => unknown;

  constructor(
    private readonly stores: Stores,
    seed: number,
  ) {
    const dice = (this.dice = new World(seed));
    const types = Object.keys(OPERATIONS).filter((type) => !OPERATIONS[type]?.namesId);
    const tasks = types.filter((type) => OPERATIONS[type]?.task);
    this.types = [tasks[seed % tasks.length] as string, dice.pick(types)];
  }

  /** For each step: what was done, the answer, and what PostgreSQL then held. */
  async diary(steps: number): Promise<object[]> {
    const { stores, dice } = this;
    const diary = [];
    for (const step of range(steps)) {
      const action = dice.pick(dice.chance(0.75) ? OFTEN : SELDOM);
      let wakes = false;
      stores.activity.removeAllListeners('ready').on('ready', () => (wakes = true));
      const answer = await this[action]();
      await stores.tick();
      const rows = (await stores.readRows()).map(({ jobs, ...row }) => ({
        ...row,
        position: undefined,
        jobs: jobs.map(nameOf).join(' '),
      }));
      diary.push({
        step,
        action,
        answer,
        // A real withdrawal always wakes the scheduler, which the models leave out.
        wakes: wakes && action !== 'withdraw' && action !== 'expire',
        rows,
        records: await stores.readRecords(),
      });
    }
    return diary;
  }

  private newJob(type: string, keys = anyKeys(this.dice, KEYS)): LaneJob {
    const { dice, jobs } = this;
    const job = jobOf(
      jobs.length + 1,
      type,
      { keys: dice.chance(0.04) ? [UNFINISHED_KEY] : keys, failures: dice.chance(0.1) ? 1000 : 0 },
      {
        group: type === 'fetch' || type === 'mail' ? dice.pick(GROUPS) : undefined,
        idempotency: dice.chance(0.4) ? idempotencyDigest(`key ${jobs.length >> 2}`) : undefined,
        expiresAt: dice.chance(0.07) ? 1 : undefined,
      },
    );
    jobs.push(job);
    return job;
  }

  /** A batch from a lane. Some of its jobs have been there before. */
  private admit(): Promise<object> {
    const { dice, types } = this;
    const same = anyKeys(dice, KEYS);
    const some = (most: number, type: () => string): LaneJob[] =>
      range(dice.between(0, most)).map(() =>
        this.newJob(type(), dice.chance(0.4) ? same : undefined),
      );
    const again = this.jobs.filter(() => dice.chance(0.05));
    const epochs = new Map(
      [...this.epochs].map(([lane, epoch]) => [lane, dice.chance(0.2) ? '1000' : epoch]),
    );
    const batch: Batch = {
      ...EMPTY_BATCH,
      run: [...again.filter(({ type }) => type === 'sell'), ...some(2, () => 'sell')],
      park: [...again.filter(({ type }) => type !== 'sell'), ...some(5, () => dice.pick(types))],
      end: dice.chance(0.1) ? [{ job: this.newJob('sell'), ending: FAILED }] : [],
      epochs,
      parkAsSuspects: dice.chance(0.1),
    };
    return describe(this.stores.store.settle(batch));
  }

  private want(type: string): Want {
    const { dice } = this;
    const states: Want['states'] = [
      ['ready', dice.between(0, 4)],
      ['retry', dice.between(0, 2)],
    ];
    return {
      type,
      room: dice.between(1, 4),
      states: dice.chance(0.5) ? states : states.reverse(),
      cursors: { ready: dice.pick(['', ...GROUPS]), retry: dice.pick(['', ...GROUPS]) },
      breakers: dice.chance(0.2) ? { [dice.pick(['', ...GROUPS])]: dice.between(0, 1) } : {},
      ...(dice.chance(0.7) && { followers: dice.between(1, 6), followerTypes: [type] }),
    };
  }

  private async claim(): Promise<object> {
    const { stores, dice } = this;
    const types = [...new Set(['sell', ...this.types])]
      .filter((type) => type !== UNKNOWN_TYPE)
      .flatMap((type) => (OPERATIONS[type]?.onFailure ? [type, noticeTypeOf(type)] : type));
    const names = new Map(
      (await stores.readRows()).map(({ position, jobs }) => [position, jobs.map(nameOf).join(' ')]),
    );
    const { token, entries, cursors, askAgainInMs } = await stores.table.claim(
      types.map((type) => this.want(type)),
      dice.between(0, 1),
    );
    await stores.table.noteStarts(token);
    for (const given of [...entries.values()]) {
      const followers = given.filter(({ state }) => state === 'behind');
      for (const leader of given.filter(({ state }) => state !== 'behind'))
        this.portions.push(
          new Portion({ token, claimedAt: 0, leaseMs: 0 }, withFollowers([leader], followers)),
        );
    }
    const describeEntry = ({
      jobs,
      state,
      after,
      tries,
      lapses,
      error,
      known,
      mustNotRun,
      stopWith,
      sequence,
    }: Entry): object => ({
      ...{ state, tries, lapses, error, known },
      jobs: jobs.map(nameOf),
      mustNotRun: mustNotRun?.map((id) => nameOf({ id })).sort(),
      after: after?.map((position) => names.get(position)),
      stopWith: stopWith?.status,
      hasSequence: sequence !== undefined,
    });
    const askAgainInTicks = askAgainInMs && Math.round(askAgainInMs / TICK_MS);
    return { entries: [...entries.values()].flat().map(describeEntry), cursors, askAgainInTicks };
  }

  /** Mostly one of the latest claims, so that not all have lapsed. */
  private takePortion(): Portion | undefined {
    const { dice, portions } = this;
    return portions.splice(dice.chance(0.7) ? -1 : dice.between(0, portions.length - 1), 1)[0];
  }

  private async work(): Promise<object | undefined> {
    const portion = this.takePortion();
    if (!portion) return undefined;
    const settled =
      portion.job.task || portion.job.notice
        ? this.endTask(portion)
        : await this.settleSome(portion);
    return { settled, released: await this.release([portion.report]) };
  }

  private endTask(portion: Portion): undefined {
    const { dice } = this;
    const { job, first } = portion;
    portion.hasStarted = dice.chance(0.7);
    if (job.notice || first.known === 'key-used') portion.end({ job });
    else if (dice.chance(0.8))
      portion.end({ job, ending: dice.pick([succeed(), reject('no'), FAILED]) });
    else portion.end({ job, ending: succeed(), followUps: [followUpOf(this.newJob('refund'))] });
    return undefined;
  }

  /** Two batches, the second of which may be begun ahead. */
  private async settleSome(portion: Portion): Promise<object[]> {
    const size = OPERATIONS[portion.job.type]?.ledger ? this.dice.between(1, 3) : 1;
    const [first, second] = [0, size].map((from) => ({
      ...EMPTY_BATCH,
      claim: portion.claim,
      run: portion.jobs.slice(from, from + size),
    })) as [Batch, Batch];
    if (second.run.length > 0) first.next = second;
    const answers = [];
    for (let batch: Batch | undefined = first; batch; batch = batch.next) {
      const answer = await describe(this.stores.table.settle(batch));
      answers.push(answer);
      if ('error' in answer)
        portion.putOff(batch.run[0] as LaneJob, {
          error: 'Stuck',
          stuck: true,
          failed: true,
          restMs: TICK_MS,
        });
      if ('error' in answer) break;
      portion.finish(batch.run.map(({ id }) => id));
    }
    return answers;
  }

  /** A portion that did not end its job, for any of the reasons that there are. */
  private async giveBack(): Promise<object | undefined> {
    const { dice } = this;
    const portion = this.takePortion();
    if (!portion) return undefined;
    const restMs = dice.between(1, 3) * TICK_MS;
    dice.pick([
      () => undefined,
      () => portion.lose('Frozen'),
      () => Object.assign(portion, { metOutage: true }).lose('Cut off'),
      () => portion.putOff(portion.job, { restMs, error: 'Threw', failed: true }),
      () => portion.putOff(portion.job, { restMs, error: 'Stuck', failed: true, stuck: true }),
      () => portion.putOff(portion.job, { restMs, restsAll: portion.job.task }),
      () =>
        portion.putOff(portion.job, {
          state: 'ready',
          error: 'Unread',
          stuck: true,
          refused: portion.job.type,
        }),
    ])();
    return this.release([portion.report]);
  }

  private async release(reports: Report[]): Promise<object> {
    this.lastReports = reports;
    const final = await this.stores.table.release(reports);
    return { final: final.map((job) => `${nameOf(job)} ${job.status}`) };
  }

  /** As after a lost reply. */
  private repeatReport(): Promise<object> {
    return this.release(this.lastReports);
  }

  private async renew(): Promise<object> {
    const portions = this.portions.slice(-4);
    const renewals = await this.stores.table.renew(portions.map(({ claim }) => claim));
    return renewals.map(({ position, leftMs, stopWith }) => ({
      job: portions
        .filter(({ claim }) => claim.position === position)
        .map(({ job }) => nameOf(job)),
      leftTicks: Math.round(leftMs / TICK_MS),
      stopWith: stopWith?.status,
    }));
  }

  /** The renewal shows whether a running task has been told to stop. */
  private async withdraw(): Promise<object> {
    const { dice } = this;
    const running = this.portions.at(-1)?.job;
    const job = dice.pick([
      running?.notice ? undefined : running,
      dice.pick(this.jobs),
      this.newJob('sell'),
    ]);
    if (job) await this.stores.withdraw(job, dice.pick(['cancel', 'fail']));
    return { job: job && nameOf(job), renewals: await this.renew() };
  }

  private async expire(): Promise<void> {
    await this.stores.expireParkedJobs();
  }

  private async pause(): Promise<void> {
    const { dice, stores } = this;
    await stores.setPaused(false);
    if (dice.chance(0.5))
      await stores.setPaused(true, dice.chance(0.8) ? dice.pick(LANES.all).name : undefined);
  }

  private async takeLane(): Promise<number> {
    const { name } = this.dice.pick(LANES.all);
    const { epoch, takeovers } = await this.stores.takeLane(name);
    this.epochs.set(name, epoch);
    return takeovers;
  }

  private async setTimer(): Promise<void> {
    await this.stores.setTimer(this.newJob('sell'), this.dice.between(0, 5));
  }

  private async admitTimers(): Promise<object> {
    const { store } = this.stores;
    const { jobs, areAll } = await store.dueTimers();
    const settled = await describe(
      store.settle({ ...EMPTY_BATCH, epochs: this.epochs, park: jobs }),
    );
    return { due: jobs.map((job) => `${nameOf(job)} ${job.lane}`), areAll, settled };
  }

  private async lockRow(): Promise<void> {
    await this.unlock?.();
    this.unlock = this.dice.chance(0.6)
      ? await this.stores.lockRow(this.dice.pick(KEYS.slice(0, 4)))
      : undefined;
  }

  private async readLines(): Promise<object> {
    const { store } = this.stores;
    return { lines: await store.readLines(KEYS), areAllPaused: await store.areAllPaused() };
  }
}
