/** The table of timers, and the way from it into the lanes. */
export class TimersModel {
  /** Ids that Redis lost in the middle of a pass. The rest of that pass may overtake them. */
  readonly overtakable = new Set();
  private readonly losses = [];

  constructor(
    private readonly world,
    private readonly deployment,
  ) {}

  /** As one transaction. */
  add(requests, runAt) {
    const { postgres } = this.deployment;
    for (const request of requests) {
      const lane = this.deployment.laneOf(request.input.keys).name;
      postgres.timers.push({ ...request, lane, runAt, timer: true });
    }
    postgres.timers.sort((a, b) => a.runAt - b.runAt);
    this.world.note(
      () => `timers for ${runAt}: ${requests.map(({ id, keys }) => `${id}(${keys})`)}`,
    );
  }

  noteLoss(requests) {
    this.losses.push({ at: this.world.now, requests });
  }

  private excuseLossesSince(time) {
    for (const { at, requests } of this.losses)
      if (at >= time) for (const { id } of requests) this.overtakable.add(id);
  }

  /** The scheduler's `Timers`, as one process reaches them. */
  portFor(process) {
    const { world, deployment } = this;
    const { postgres, redis, lanes } = deployment;
    let passFrom;
    return {
      due: () => {
        passFrom = world.now;
        return postgres.call(process, () =>
          postgres.timers
            .filter(({ runAt }) => runAt <= world.now)
            .map((timer) => ({ ...timer, bytes: 100_000 })),
        );
      },
      read: (ids) =>
        postgres.call(process, () => postgres.timers.filter(({ id }) => ids.includes(id))),
      send: async (jobs) => {
        const used = lanes.all.filter(({ name }) => jobs.some(({ lane }) => lane === name));
        const jobsOf = ({ name }) => jobs.filter(({ lane }) => lane === name);
        const from = passFrom;
        const onAdded = () => this.excuseLossesSince(from);
        await Promise.all(
          used.map((lane) => deployment.trySend(process, lane, jobsOf(lane), onAdded)),
        );
        const marks = await process.call(() =>
          used.map(({ name }) => [name, redis.newestId(name)]),
        );
        return Object.fromEntries(marks.filter(([, id]) => id));
      },
    };
  }
}
