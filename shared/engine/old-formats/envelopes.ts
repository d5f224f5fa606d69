import type { Marks, QueuedRequest, StoredEnvelope } from '../jobs/job';
import type { Lane } from '../routing/lanes';

/**
 * Envelopes of the old formats have no numbers, so they are given negative ones. Format 1 then comes before
 * format 2, and both come before every envelope of today's format.
 */
const FIRST_NUMBER = { format1: -(2 ** 52), format2: -(2 ** 40) };

/** A job of BullMQ. */
interface Stored {
  id?: string;
  data: unknown;
  timestamp: number;
}

interface Format2 {
  /** Maps each lane to the id of the envelope that was last in it. */
  marks: Record<string, string>;
  requests: QueuedRequest[];
}

/**
 * Converts envelopes of the stored formats 1 and 2 to today's format. The numbers that it gives them are
 * valid only within this worker, since another worker may count from a different first envelope.
 */
export class OldEnvelopes {
  /**
   * For each lane, maps the id of each envelope to its number. A lane is listed only once, because no
   * envelope of an old format is added after this worker has started.
   */
  private readonly numbers = new Map<string, Map<string, number>>();

  constructor(
    /** The ids of a lane's envelopes, in order. */
    private readonly listIds: (lane: string) => Promise<string[]>,
    private readonly lanes: () => Lane[],
  ) {}

  /** Gives the envelope in today's format, or undefined if the data is of neither old format. */
  async read(ownLane: string, { id = '', data, timestamp }: Stored): Promise<unknown> {
    const size = JSON.stringify(data ?? null).length;
    if (Array.isArray(data)) return { ...this.byTime(ownLane, timestamp), size, requests: data };
    const old = Object(data) as Partial<Format2>;
    if (!Array.isArray(old.requests) || 'number' in old) return undefined;
    const marks: Marks = {};
    for (const [lane, marked] of Object.entries(old.marks ?? {})) {
      const number = (await this.numbersIn(lane)).get(marked);
      if (number !== undefined) marks[lane] = number;
    }
    return {
      number: (await this.numbersIn(ownLane)).get(id) ?? 0,
      marks,
      size,
      requests: old.requests,
    };
  }

  /**
   * Numbers and marks an envelope of format 1. That format was a bare list of requests, and lanes were
   * ordered by the time of each envelope. At equal times, a lane for one key went before a lane for several
   * keys.
   */
  private byTime(lane: string, addedAt: number): Pick<StoredEnvelope, 'number' | 'marks'> {
    const multiKey = this.lanes().find(({ name }) => name === lane)?.multiKey;
    const number = FIRST_NUMBER.format1 + 2 * addedAt + Number(multiKey);
    const rivals = this.lanes().filter((other) => other.multiKey !== multiKey);
    return { number, marks: Object.fromEntries(rivals.map(({ name }) => [name, number])) };
  }

  private async numbersIn(lane: string): Promise<Map<string, number>> {
    if (!this.numbers.has(lane)) {
      const ids = await this.listIds(lane);
      if (!this.numbers.has(lane))
        this.numbers.set(lane, new Map(ids.map((id, index) => [id, FIRST_NUMBER.format2 + index])));
    }
    return this.numbers.get(lane) as Map<string, number>;
  }
}
