import { pause } from '../../platform/pacing/waits';
import type { RedisClient } from '../../platform/redis/connect';
import { sendTogether } from '../../platform/redis/connect';
import type { OldEnvelopes } from '../old-formats/envelopes';
import type { Envelope, LaneHead, LaneJob } from '../scheduling/ports';
import type { EnvelopeJob } from './bullmq';
import { IN_LANE, LANE_TOKEN, queueOf } from './bullmq';
import { isEnvelope } from './envelopes';
import type { LaneKeys } from './keys';
import { removeNotes } from './notes';

/**
 * The most envelope ids that one read lists. This is more than a worker ever keeps of one lane, so the list
 * also shows whether more envelopes are waiting.
 */
const MAX_LISTED = 1024;
/** The most envelopes that one read fetches from among those that other workers have made active. */
const MAX_FETCHED = 32;
const AFTER_ERROR_MS = 200;

/** This worker's own BullMQ worker, for a lane that it owns. */
export interface Feed {
  /** Makes up to `count` waiting envelopes active, as far as there is room for them. */
  take(count: number): Promise<void>;
  /** Like `take`, but in the background while PostgreSQL is busy. It may then wait for a new envelope. */
  takeAhead(count: number, thenWait: boolean): Promise<void>;
}

interface Kept {
  job: EnvelopeJob;
  envelope: Envelope;
  size: number;
  /**
   * The key under which each request was noted. It is kept here because the keys of a job that names only an
   * id are later replaced by its real keys.
   */
  firstKeys: string[];
}

/**
 * Reads the envelopes of one lane that are active in BullMQ, whichever worker made them active. Every read
 * asks BullMQ for their order, because an envelope can become active without this worker seeing it. A frozen
 * former owner may have taken it, or the reply to this worker's own request may have been lost.
 */
export class LaneReader {
  private readonly kept = new Map<string, Kept>();
  /** The envelopes that are being completed. PostgreSQL already has their jobs, so a read skips them. */
  private readonly completing = new Map<string, Promise<void>>();
  /** What has been kept since the last read. */
  private fresh = { envelopes: 0, size: 0 };
  /** How many new envelopes the next read expects. It is 0 unless a crowd is sending. */
  private expected = 0;

  constructor(
    private readonly redis: RedisClient,
    readonly keys: LaneKeys,
    private readonly oldEnvelopes: OldEnvelopes,
    private readonly onChange: () => void,
  ) {}

  /** How much the reader keeps in memory. `freshSize` is the part that has come since the last read. */
  get load(): { envelopes: number; size: number; freshSize: number } {
    let size = 0;
    for (const each of this.kept.values()) size += each.size;
    return { envelopes: this.kept.size, size, freshSize: this.fresh.size };
  }

  /** Keeps an active job for the next read, and gives its size. */
  async keep(job: EnvelopeJob): Promise<number> {
    const id = job.id as string;
    if (this.kept.has(id) || this.completing.has(id)) return 0;
    const data = isEnvelope(job.data)
      ? job.data
      : await this.oldEnvelopes.read(this.keys.lane, job);
    if (!isEnvelope(data)) {
      const fail = job.moveToFailed(
        new Error('This is no envelope. Send jobs through Keylane.'),
        LANE_TOKEN,
        false,
      );
      await fail.catch(() => job.remove());
      return 0;
    }
    const { lane } = this.keys;
    const { number, marks, size } = data;
    const jobs = data.requests as LaneJob[];
    for (const each of jobs) each.lane = lane;
    this.fresh.envelopes += 1;
    this.fresh.size += size;
    const firstKeys = jobs.map(({ keys }) => keys[0] as string);
    this.kept.set(id, { job, envelope: { id, lane, number, marks, jobs }, size, firstKeys });
    return size;
  }

  async read(feed?: Feed): Promise<LaneHead> {
    const { kept, completing } = this;
    const queue = queueOf(this.redis, this.keys);
    const [before, passed] = [[...kept.keys()], new Set(completing.keys())];
    // A busy lane usually has new envelopes, so some are asked for in the same round trip as the list.
    sendTogether(this.redis);
    const [listed] = await Promise.all([
      queue.getRanges(IN_LANE, 0, MAX_LISTED - 1, true),
      feed?.take(this.expected),
    ]);
    for (const id of before) if (!listed.includes(id)) kept.delete(id);
    let ids = listed.filter((id) => !passed.has(id));

    const notKept = (): string[] => ids.filter((id) => !kept.has(id));
    await feed?.take(notKept().length);
    const unknown = feed && kept.has(ids[0] ?? '') ? [] : notKept();
    if (unknown.length > 0) {
      const active = new Set(await queue.getRanges(['active'], 0, MAX_LISTED - 1, true));
      const wanted = unknown.filter((id) => active.has(id) && !kept.has(id)).slice(0, MAX_FETCHED);
      const jobs = await Promise.all(wanted.map((id) => queue.getJob(id)));
      for (const job of jobs) if (job) await this.keep(job);
      // Drop each envelope that was fetched but not kept. It has been completed meanwhile, or was no
      // envelope.
      ids = ids.filter((id) => kept.has(id) || !wanted.includes(id));
    }
    const end = ids.findIndex((id) => !kept.has(id));
    const envelopes = ids
      .slice(0, end < 0 ? undefined : end)
      .map((id) => (kept.get(id) as Kept).envelope);
    const isCrowd = envelopes.length > 1 || Number(envelopes[0]?.jobs.length) > 1;
    this.expected = isCrowd ? this.fresh.envelopes : 0;
    this.fresh = { envelopes: 0, size: 0 };
    // While a crowd is sending, the next read takes its envelopes. Waiting for each costs several round trips.
    // An envelope that was taken just after the list was made needs another read too.
    const isListed = (id: string): boolean => listed.includes(id);
    if (feed && (this.expected > 0 || ![...kept.keys()].every(isListed))) this.onChange();
    void feed?.takeAhead(notKept().length, this.expected === 0);
    return { envelopes, isWhole: end < 0 && listed.length < MAX_LISTED };
  }

  complete(envelopes: Envelope[]): void {
    const all = envelopes.flatMap(({ id }) => this.kept.get(id) ?? []);
    const ids = all.flatMap(({ envelope }) => envelope.jobs.map(({ id }) => id));
    if (all.length === 0) return;
    const completed = Promise.all([
      removeNotes(
        this.redis,
        this.keys,
        ids,
        all.flatMap(({ firstKeys }) => firstKeys),
      ),
      ...all.map(({ job }) =>
        job.moveToCompleted(null, LANE_TOKEN, false).catch(() => job.remove()),
      ),
    ]);
    const forget = (): void => all.forEach(({ envelope }) => this.completing.delete(envelope.id));
    // After an error the lane is read again, and PostgreSQL then knows these jobs as repeats.
    const ending = completed.then(forget, () =>
      pause(AFTER_ERROR_MS).then(forget).then(this.onChange),
    );
    for (const { envelope } of all) {
      this.kept.delete(envelope.id);
      this.completing.set(envelope.id, ending);
    }
  }

  async untilCompleted(): Promise<void> {
    await Promise.all(this.completing.values());
  }
}
