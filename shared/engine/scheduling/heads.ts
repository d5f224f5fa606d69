import type { Lane } from '../routing/lanes';
import { rivalsOf } from '../routing/lanes';
import type { Heads } from './merge';
import type { Envelope, LaneHead, Operations, Ports } from './ports';

export interface Reading extends Heads {
  /** Lane to the ids that an admin has asked to fail. */
  failRequests: Map<string, string[]>;
  /** Lanes that hold nothing. */
  empty: string[];
}

/** Only a worker that knows the operation can find such a job's keys, so the lane waits for one. */
function readable({ envelopes, failRequests }: LaneHead, operations: Operations): Envelope[] {
  const end = envelopes.findIndex(({ jobs }) =>
    jobs.some((job) => job.namesId && !operations.has(job.type) && !failRequests.includes(job.id)),
  );
  return end < 0 ? envelopes : envelopes.slice(0, end);
}

/**
 * Reads the lanes named, unless their heads are `known`, and then those that their envelopes wait
 * for, where `mayRead` allows.
 */
export async function readHeads(
  { queues, operations }: Pick<Ports, 'queues' | 'operations'>,
  lanes: Lane[],
  first: string[],
  mayRead: (lane: string) => Promise<boolean>,
  known?: ReadonlyMap<string, LaneHead>,
): Promise<Reading> {
  const byLane = new Map<string, Envelope[]>();
  const failRequests = new Map<string, string[]>();
  const empty: string[] = [];
  const queued = new Map<string, boolean>();
  let unread = new Map<string, string>();

  for (let wanted = first; wanted.length > 0;) {
    const heads = await Promise.all(
      wanted.map(async (lane) => (wanted === first && known?.get(lane)) || queues.read(lane)),
    );
    heads.forEach((head, index) => {
      const lane = wanted[index] as string;
      byLane.set(lane, readable(head, operations));
      failRequests.set(lane, head.failRequests);
      if (head.envelopes.length === 0) empty.push(lane);
    });
    const envelopes = [...byLane.values()].flat();
    const read = new Set(envelopes.map(({ id }) => id));
    const marks = envelopes.flatMap((envelope) => Object.entries(envelope.marks ?? {}));
    const outside = new Map(
      marks.flatMap(([lane, id]) => (read.has(id) ? [] : [[id, lane] as const])),
    );
    // Asked only now: a mark that is missing from a head may have been added after that was read.
    const unknown = [...outside].filter(([id]) => !queued.has(id));
    // A mark that is gone was passed, unless Redis was emptied, which takes what was read as well.
    const lastRead = [...byLane].flatMap(([lane, all]) =>
      all.slice(-1).map(({ id }): [string, string] => [id, lane]),
    );
    const answers = unknown.length > 0 ? await queues.areQueued([...unknown, ...lastRead]) : [];
    if (answers.includes(false, unknown.length))
      return { byLane: new Map(), unread: new Set(), failRequests, empty };
    unknown.forEach(([id], index) => queued.set(id, answers[index] as boolean));
    unread = new Map([...outside].filter(([id]) => queued.get(id)));
    const unmarked = envelopes.flatMap(({ marks, lane }) =>
      marks ? [] : rivalsOf(lane, lanes).map(({ name }) => name),
    );
    wanted = [];
    for (const lane of new Set([...unread.values(), ...unmarked])) {
      if (!byLane.has(lane) && (await mayRead(lane))) wanted.push(lane);
    }
  }
  return { byLane, unread: new Set(unread.keys()), failRequests, empty };
}
