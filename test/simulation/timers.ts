/** The table of timers, and the way from it into the lanes. */
export class TimersModel {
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

  /** The scheduler's `Timers`, as one process reaches them. */
  portFor(process) {
    const { world, deployment } = this;
    const { postgres, redis, lanes } = deployment;
    return {
      due: () =>
        postgres.call(process, () =>
          postgres.timers
            .filter(({ runAt }) => runAt <= world.now)
            .map(({ id, lane, keys }) => ({ id, lane, keys, bytes: 100_000 })),
        ),
      read: (ids) =>
        postgres.call(process, () => postgres.timers.filter(({ id }) => ids.includes(id))),
      send: async (jobs) => {
        const used = lanes.all.filter(({ name }) => jobs.some(({ lane }) => lane === name));
        const jobsOf = ({ name }) => jobs.filter(({ lane }) => lane === name);
        await Promise.all(used.map((lane) => deployment.trySend(process, lane, jobsOf(lane))));
        const marks = await process.call(() =>
          used.map(({ name }) => [name, redis.newestId(name)]),
        );
        return Object.fromEntries(marks.filter(([, id]) => id));
      },
    };
  }
}
