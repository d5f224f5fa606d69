import type { Heads } from './merge';
import type { Envelope, LaneHead, Queues } from './ports';

/** Under load each round brings new envelopes. What is still in doubt waits for the next pass. */
const MAX_ROUNDS = 2;

/** Reads the heads of a family's lanes, and remembers in which order it saw what. */
export class HeadReader implements Heads {
  byLane = new Map<string, LaneHead>();
  private round = 0;
  private readonly readIn = new Map<string, number>();
  private readonly firstSeenIn = new WeakMap<Envelope, number>();

  /** An envelope for which `isDone` holds is left out, as if it had left its lane. */
  constructor(
    private readonly queues: Pick<Queues, 'read'>,
    private readonly isDone: (envelope: Envelope) => boolean,
  ) {}

  /**
   * Reads the lanes named, and then those that their envelopes have marked, where `mayRead` allows.
   * `given` are heads that do not come from Redis.
   */
  async read(
    first: string[],
    given: Map<string, LaneHead>,
    mayRead: (lane: string) => Promise<boolean>,
  ): Promise<void> {
    this.byLane = new Map();
    for (const [lane, head] of given) this.note(lane, head);
    let wanted = first;
    for (let rounds = 1; ; rounds += 1) {
      this.round += 1;
      const heads = await Promise.all(wanted.map((lane) => this.queues.read(lane)));
      wanted.forEach((lane, index) => this.note(lane, heads[index] as LaneHead));
      if (rounds === MAX_ROUNDS) return;
      wanted = [];
      for (const lane of this.lanesInDoubt()) if (await mayRead(lane)) wanted.push(lane);
      if (wanted.length === 0) return;
    }
  }

  /**
   * Whether the lane's head has all that the envelope must follow there. It has if it reaches past
   * the mark. It also has if it is the whole lane, as read after the envelope was first seen.
   */
  covers(envelope: Envelope, lane: string): boolean {
    const head = this.byLane.get(lane);
    if (!head) return false;
    const mark = envelope.marks[lane] as number;
    if (head.envelopes.some(({ number }) => number > mark)) return true;
    return (
      head.isWhole && (this.readIn.get(lane) as number) > (this.firstSeenIn.get(envelope) as number)
    );
  }

  private note(lane: string, head: LaneHead): void {
    this.byLane.set(lane, {
      ...head,
      envelopes: head.envelopes.filter((each) => !this.isDone(each)),
    });
    this.readIn.set(lane, this.round);
    for (const envelope of head.envelopes)
      if (!this.firstSeenIn.has(envelope)) this.firstSeenIn.set(envelope, this.round);
  }

  private lanesInDoubt(): Set<string> {
    const envelopes = [...this.byLane.values()].flatMap((head) => head.envelopes);
    return new Set(
      envelopes.flatMap((envelope) =>
        Object.keys(envelope.marks).filter((lane) => !this.covers(envelope, lane)),
      ),
    );
  }
}
