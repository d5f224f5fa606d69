import { sortJobs } from '../../shared/engine/scheduling/batching';
import { BatchError } from '../../shared/engine/scheduling/ports';

const IDLE_TIMEOUT_MS = 1500;
const KEY_LOCK_WAIT_MS = 500;
const BRIEF_MS = 100;
const JOBS_PER_KEY = 3;

/**
 * PostgreSQL as the scheduler meets it. It has no unique index on outcomes, so a job that the
 * scheduler lets run twice shows in `decided`.
 */
export class PostgresModel {
  /** In commit order. */
  readonly decided = [];
  readonly settledIds = new Set();
  /** Settled ahead of their turn. For these alone it has the unique index. */
  readonly withdrawn = new Set();
  /** Attempts of tasks that are under way. */
  readonly running = new Set();
  readonly finished = new Set();
  readonly faults = [];
  /** By position. */
  parked = [];
  /** By time, and then in the order of adding. */
  timers = [];
  readonly epochs = new Map();
  readonly paused = new Set();
  /** Keys whose rows another program holds. */
  readonly lockedKeys = new Set();
  down = false;
  private readonly open = new Set();
  private readonly versions = new Map();
  private positions = 0;

  constructor(private readonly world) {}

  takeLane(lane) {
    this.epochs.set(lane, String(Number(this.epochs.get(lane) ?? 0) + 1));
    // Ending the old owner's batches only saves time, so it is left out half the time.
    if (this.world.chance(0.5))
      for (const each of this.open) if (each.held.has(lane)) this.open.delete(each);
    return this.epochs.get(lane);
  }

  crash() {
    this.open.clear();
  }

  /** A cancel, or an admin's failing of a task or a timer. */
  withdraw(id, error) {
    const row = this.parked.find((each) => each.id === id);
    if (this.settledIds.has(id)) return;
    if (row?.claim && row.notBefore > this.world.now) return void (row.stopWith ??= error);
    this.record(id, error);
    this.withdrawn.add(id);
    this.timers = this.timers.filter((each) => each.id !== id);
    this.unparkWithdrawn(id);
  }

  record(id, error?) {
    this.decided.push({ id, error, at: this.world.now });
    this.settledIds.add(id);
  }

  /** Only a task whose worker froze or died may still be running when its key goes on. */
  assertNoTaskOn({ id, input }) {
    for (const { task, process, startedAt } of this.running) {
      const excused = process.dead || process.frozenUntil > startedAt;
      if (!excused && task.keys.some((key) => input.keys.includes(key)))
        this.faults.push(`${id} ran while the task ${task.id} did`);
    }
  }

  private unparkWithdrawn(id) {
    if (this.withdrawn.has(id) && ![...this.open].some(({ locks }) => locks.includes(id)))
      this.parked = this.parked.filter((row) => row.id !== id);
  }

  call(process, work) {
    return process.call(() => {
      if (this.down) throw new Error('PostgreSQL is down');
      return work();
    });
  }

  /** The scheduler's `Jobs`, as one worker reaches them. */
  portFor(worker) {
    const call = (work) => this.call(worker.process, work);
    const starts = ({ lane, type }, { owned, paused }) =>
      !paused.includes(lane) &&
      worker.operations.has(type) &&
      (owned.includes(lane) || worker.adopts(type));
    const onKey = (key) => this.parked.filter(({ keys }) => keys.includes(key));
    const view = (row) => ({
      ...row,
      after: row.keys.flatMap(
        (key) => onKey(key).findLast(({ position }) => position < row.position)?.position ?? [],
      ),
    });
    return {
      resolveKeys: async (jobs) => {
        const naming = jobs.filter((job) => job.namesId && worker.operations.has(job.type));
        if (naming.length > 0) await call(() => undefined);
        for (const job of naming) job.keys = job.input.keys;
        return [];
      },
      settle: (batch) => this.settle(worker, batch, call),
      pausedLanes: () => call(() => [...this.paused]),
      scanParkedKeys: (after, limit) =>
        call(() =>
          [...new Set(this.parked.flatMap(({ keys }) => keys))]
            .filter((key) => key > after)
            .sort()
            .slice(0, limit),
        ),
      readParked: (keys, linked, filter) =>
        call(() => {
          const rows = keys.flatMap((key) => {
            const [head] = onKey(key);
            if (!head || head.retryAt !== undefined || head.notBefore > this.world.now) return [];
            const ready =
              linked.includes(key) || (starts(head, filter) && view(head).after.length === 0);
            return ready ? onKey(key).slice(0, JOBS_PER_KEY) : [];
          });
          return [...new Set(rows)].sort((a, b) => a.position - b.position).map(view);
        }),
      readStuck: (filter, running) =>
        call(() => {
          const stuck = this.parked.filter(
            (row) => row.retryAt !== undefined && starts(row, filter),
          );
          const [next] = stuck
            .filter(({ position }) => !running.includes(position))
            .sort((a, b) => a.retryAt - b.retryAt);
          return {
            job: next?.retryAt <= this.world.now ? view(next) : undefined,
            count: stuck.length,
          };
        }),
      findParked: (ids) => call(() => this.parked.filter(({ id }) => ids.includes(id)).map(view)),
      withdraw: (ids, error) =>
        call(() => {
          for (const { id } of [...this.timers, ...this.parked])
            if (ids.includes(id)) this.withdraw(id, error);
        }),
      markStuck: (job, error, retryInMs) =>
        call(() => {
          this.unparkWithdrawn(job.id);
          const row = this.parked.find(({ id }) => id === job.id);
          if (row)
            Object.assign(row, {
              error,
              tries: row.tries + 1,
              retryAt: this.world.now + retryInMs,
            });
        }),
      watch: (_job, attempt) => attempt(0),
    };
  }

  private async settle(worker, batch, call) {
    const believed = new Map(worker.epochs);
    const transaction = await call(() => this.begin(batch));
    const { run } = transaction.sorted;
    try {
      const waitMs = Math.max(0, ...run.map(({ input }) => input.takesMs ?? 0));
      if (run.some(({ keys }) => keys.some((key) => this.lockedKeys.has(key)))) {
        await worker.process.sleep(batch.lockWaitMs);
        throw new BatchError('blocked', 'lock timeout');
      }
      if (waitMs > 0) await worker.process.sleep(batch.brief ? Math.min(waitMs, BRIEF_MS) : waitMs);
      if (batch.brief && waitMs > BRIEF_MS) throw new BatchError('timeout', 'too slow');
      if (run.some(({ input }) => input.throws)) throw new BatchError('defect', 'a bug');
      return await call(() => this.commit(worker, batch, transaction, believed)).catch((error) => {
        throw error instanceof BatchError ? error : new BatchError('blocked', error.message);
      });
    } finally {
      this.open.delete(transaction);
    }
  }

  private checkLanes({ run }, held) {
    for (const [lane, epoch] of held)
      if (this.epochs.get(lane) !== epoch) throw new BatchError('fenced', 'fenced', lane);
    const paused = run.find(({ lane }) => this.paused.has(lane));
    if (paused) throw new BatchError('paused', 'paused', paused.lane);
  }

  private async begin(batch) {
    const { world } = this;
    const jobs = [...batch.run, ...batch.park, ...batch.fail.map(({ job }) => job)];
    const held = new Map(
      [...batch.epochs].filter(([lane]) => jobs.some((job) => job.lane === lane)),
    );
    this.checkLanes(batch, held);
    const fromParking = batch.from === 'parking';
    const keys = fromParking ? [] : [...new Set(jobs.flatMap((job) => job.keys))];
    const locks = fromParking ? jobs.map(({ id }) => id) : keys;
    const giveUpAt = world.now + KEY_LOCK_WAIT_MS;
    while ([...this.open].some((other) => other.locks.some((lock) => locks.includes(lock)))) {
      if (fromParking) throw new BatchError('busy', 'busy');
      if (world.now > giveUpAt) throw new Error('lock timeout');
      await world.sleep(10);
    }
    const parkedIds = new Set(
      jobs.map(({ id }) => id).filter((id) => this.parked.some((row) => row.id === id)),
    );
    const parkedKeys = keys.filter((key) => this.parked.some((row) => row.keys.includes(key)));
    const sorted = sortJobs(batch, { settledIds: this.settledIds, parkedIds, parkedKeys });
    const read = new Map(
      sorted.run.flatMap((job) => job.input.keys.map((key) => [key, this.versions.get(key)])),
    );
    const transaction = { jobs, held, locks, sorted, parkedIds, parkedKeys, read };
    this.open.add(transaction);
    world.after(IDLE_TIMEOUT_MS, () => this.open.delete(transaction));
    return transaction;
  }

  private commit(worker, batch, transaction, believed) {
    const { jobs, held, sorted, parkedIds, parkedKeys, read } = transaction;
    if (!this.open.delete(transaction)) throw new Error('The connection was ended');
    this.checkLanes(batch, held);
    const endings = [...sorted.run.map((job) => ({ job })), ...sorted.fail];
    if (endings.some(({ job }) => this.withdrawn.has(job.id))) throw new Error('duplicate key');
    const stale = [...believed].find(
      ([lane, epoch]) => jobs.some((job) => job.lane === lane) && epoch !== this.epochs.get(lane),
    );
    if (stale && batch.from === 'parking')
      this.faults.push(`${worker.process.name} committed in ${stale[0]} after it lost that lane`);
    for (const [key, version] of read) {
      if (this.versions.get(key) !== version)
        this.faults.push(`Two transactions ran on ${key} at once`);
      this.versions.set(key, (version ?? 0) + 1);
    }
    for (const { job, error } of endings) {
      if (!error && this.paused.has(job.lane))
        this.faults.push(`${job.id} was decided in a paused lane`);
      if (!error) this.assertNoTaskOn(job);
      this.record(job.id, error);
    }
    for (const job of sorted.park)
      this.parked.push({ ...job, position: (this.positions += 1), tries: 0 });

    const fromParking = batch.from === 'parking';
    if (!fromParking)
      this.timers = this.timers.filter(({ id }) => !jobs.some((job) => job.timer && job.id === id));
    const final = jobs.filter(({ id }) => this.settledIds.has(id));
    const unfinished = [];
    for (const job of batch.parkSettled ? [] : final) {
      const failing = batch.fail.some((each) => each.job.id === job.id);
      if (failing || this.withdrawn.has(job.id) || parkedIds.has(job.id) !== fromParking) continue;
      if (job.input.afterCommitFailsUntil > this.world.now)
        unfinished.push({ job, error: 'afterCommit' });
      else this.finished.add(job.id);
    }
    const leaves = ({ id }) =>
      fromParking && parkedIds.has(id) && !unfinished.some(({ job }) => job.id === id);
    this.parked = this.parked.filter((row) => !leaves(row));
    const ids = (list) => list.map(({ id }) => id).join();
    this.world.note(
      () =>
        `${worker.process.name} commits from ${batch.from}: run ${ids(sorted.run)}; park ${ids(sorted.park)}; fail ${ids(sorted.fail.map(({ job }) => job))}`,
    );
    return { final, parkedKeys, unfinished };
  }
}
