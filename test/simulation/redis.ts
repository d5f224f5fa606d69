const IDLE_WAIT_MS = 1000;
const LEASE_MS = 1000;

/** The lanes as Redis holds them. */
export class RedisModel {
  readonly lanes = new Map();
  private lock;
  private added = 0;

  constructor(
    private readonly world,
    lanes,
    /** How many envelopes a worker gets to see of a lane. */
    public headSize,
  ) {
    for (const { name } of lanes)
      this.lanes.set(name, { envelopes: [], failRequests: new Set(), waiters: [] });
  }

  get isEmpty() {
    return [...this.lanes.values()].every(({ envelopes }) => envelopes.length === 0);
  }

  /** Gives the requests that are lost. */
  empty() {
    const held = [...this.lanes.values()];
    return held.flatMap(({ envelopes }) => envelopes.splice(0)).flatMap(({ requests }) => requests);
  }

  newestId(lane) {
    return this.lanes.get(lane).envelopes.at(-1)?.id;
  }

  add(lane, requests, marks) {
    const id = `e${(this.added += 1)}`;
    const { envelopes, waiters } = this.lanes.get(lane);
    envelopes.push({ id, lane, requests, marks, addedAt: this.world.now });
    this.world.note(
      () =>
        `${lane} gets ${id}: ${requests.map((each) => `${each.id}(${each.keys})`)} after ${JSON.stringify(marks)}`,
    );
    for (const wake of waiters.splice(0)) wake();
  }

  /** The scheduler's `Queues`, as one process reaches them. */
  portFor(process) {
    const { world, lanes } = this;
    const holds = (lane, jobId) =>
      lanes.get(lane).envelopes.some(({ requests }) => requests.some(({ id }) => id === jobId));
    const headOf = (lane) => ({
      envelopes: lanes
        .get(lane)
        .envelopes.slice(0, this.headSize)
        .map(({ requests, ...envelope }) => ({
          ...envelope,
          jobs: requests.map((request) => ({ ...request, lane })),
        })),
      failRequests: [...lanes.get(lane).failRequests],
    });
    return {
      read: (lane) => process.call(() => headOf(lane)),
      areQueued: (marks) =>
        process.call(() =>
          marks.map(([id, lane]) => lanes.get(lane).envelopes.some((each) => each.id === id)),
        ),
      untilAdded: (lane) =>
        process
          .call(() => {
            const { envelopes, waiters } = lanes.get(lane);
            if (envelopes.length > 0) return headOf(lane);
            return new Promise(
              (wake) => (waiters.push(wake), world.after(IDLE_WAIT_MS, wake)),
            ).then(() => headOf(lane));
          })
          .catch(() => undefined),
      tryLock: () =>
        process.call(() => {
          if (this.lock?.until > world.now) return undefined;
          const lock = (this.lock = { until: world.now + LEASE_MS });
          return () => void (lock.until = 0);
        }),
      announce: async () => undefined,
      complete: (done) =>
        process.call(() => {
          for (const { lane, id } of done) {
            const held = lanes.get(lane);
            held.envelopes = held.envelopes.filter((each) => each.id !== id);
          }
          world.note(() => `${process.name} completes ${done.map(({ id }) => id)}`);
        }),
      failRequestsOutside: (lane) =>
        process.call(() => [...lanes.get(lane).failRequests].filter((id) => !holds(lane, id))),
      dropFailRequests: (lane, ids) =>
        process.call(() => ids.forEach((id) => lanes.get(lane).failRequests.delete(id))),
    };
  }
}
