const LEASE_MS = 800;
export const TIMEOUT_MS = 1200;

/** Claims on the rows of parked tasks, and the user's code, which heeds its signal. */
export class TasksModel {
  readonly terms;
  private claims = 0;

  constructor(
    private readonly world,
    private readonly postgres,
  ) {
    const concurrency = world.pick([1, 2, 10]);
    this.terms = { attempts: 3, backoffMs: 20, timeoutMs: TIMEOUT_MS, concurrency };
  }

  /** The scheduler's `Tasks`, as one process reaches them. */
  portFor(process) {
    const { world, postgres } = this;
    const call = (work) => postgres.call(process, work);
    return {
      leaseMs: LEASE_MS,
      claim: (ids) => call(() => this.claim(process, ids)),
      renew: (tasks) =>
        call(() =>
          tasks.flatMap((task) => {
            const row = this.rowOf(task);
            if (!row) return [];
            row.notBefore = world.now + LEASE_MS;
            return { id: row.id, leftMs: LEASE_MS, mustStop: row.stopWith !== undefined };
          }),
        ),
      run: (task, signal) => this.run(process, task, signal),
      guard: (_type, attempt) => attempt(),
      allowance: () => Infinity,
      report: (reports) => call(() => (reports.forEach((each) => this.record(each)), [])),
    };
  }

  private rowOf({ id, claim }) {
    return this.postgres.parked.find((row) => row.id === id && row.claim === claim);
  }

  private claim(process, ids) {
    const { world, postgres } = this;
    const rows = postgres.parked.filter(
      ({ id, lane, notBefore = 0 }) =>
        ids.includes(id) && notBefore <= world.now && !postgres.paused.has(lane),
    );
    world.note(() => `${process.name} claims ${rows.map(({ id }) => id)}`);
    return rows.map((row) => {
      Object.assign(row, { claim: (this.claims += 1), notBefore: world.now + LEASE_MS });
      const mustNotRun = row.stopWith !== undefined || postgres.settledIds.has(row.id);
      return { ...row, deaths: 0, mustNotRun };
    });
  }

  private async run(process, task, signal) {
    const { world, postgres } = this;
    const { takesMs, throws, flaky } = task.input;
    const first = postgres.parked.find(({ keys }) => keys.some((key) => task.keys.includes(key)));
    if (!first || first !== this.rowOf(task))
      postgres.faults.push(`${task.id} started out of turn`);
    postgres.assertNoTaskOn(task);
    const attempt = { task, process, startedAt: world.now };
    postgres.running.add(attempt);
    if (
      [...postgres.running].filter((each) => each.process === process).length >
      this.terms.concurrency
    )
      postgres.faults.push(`${process.name} ran more tasks than it may`);
    world.note(() => `${process.name} starts ${task.id}`);
    await new Promise((resolve) => {
      process.after(takesMs, resolve);
      signal.addEventListener('abort', resolve);
    });
    postgres.running.delete(attempt);
    signal.throwIfAborted();
    if (throws || (flaky && task.tries === 0)) throw new Error('The callee is down');
    postgres.finished.add(task.id);
    return { ending: { status: 'succeeded' } };
  }

  private record({ task, ending, retry }) {
    const { world, postgres } = this;
    const row = this.rowOf(task);
    if (!row) return;
    const error = ending?.status === 'succeeded' ? undefined : (row.stopWith ?? ending?.error);
    if (!ending && !error && !postgres.settledIds.has(row.id)) {
      row.tries += Number(retry !== undefined);
      return void Object.assign(row, {
        claim: undefined,
        notBefore: world.now + (retry?.inMs ?? 0),
      });
    }
    if (!postgres.settledIds.has(row.id)) postgres.record(row.id, error);
    postgres.parked = postgres.parked.filter((each) => each !== row);
    world.note(() => `${row.id} ends`);
  }
}
