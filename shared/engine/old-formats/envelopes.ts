import type { Marks, QueuedRequest, StoredEnvelope } from '../jobs/job';
import type { Lane } from '../routing/lanes';

/** Old envelopes get numbers below all new ones, and those of format 1 below those of format 2. */
const FIRST_NUMBER = { format1: -(2 ** 52), format2: -(2 ** 40) };

/** A job of BullMQ. */
interface Stored {
  id?: string;
  data: unknown;
  timestamp: number;
}

interface Format2 {
  /** Lane to the id of the envelope that was last in it. */
  marks: Record<string, string>;
  requests: QueuedRequest[];
}

/** Reads the envelopes of stored formats 1 and 2 as today's. Their numbers hold only within one worker. */
export class OldEnvelopes {
  /** Lane to the id of each envelope to its number. No old envelope is added once a worker runs. */
  private readonly numbers = new Map<string, Map<string, number>>();

  constructor(
    /** The ids of a lane's envelopes, in order. */
    private readonly listIds: (lane: string) => Promise<string[]>,
    private readonly lanes: () => Lane[],
  ) {}

  /** What is of neither format comes back as something that is no envelope. */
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

  /** Format 1 was a bare list, and only its time said which came first. At a tie, one key went before several. */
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
