import type { Heads } from './merge';
import type { Envelope, LaneHead, Queues } from './ports';

/**
 * Each round of reads may bring new envelopes, whose marks call for another round. Under load that would
 * never end, so an envelope whose marks are still not covered waits for the next pass.
 */
const MAX_ROUNDS = 2;

/**
 * Reads the heads of a family's lanes. It remembers in which round each lane was last read and each envelope
 * was first seen, because `covers` depends on that order.
 */
export class HeadReader implements Heads {
  byLane = new Map<string, LaneHead>();
  private round = 0;
  private readonly readIn = new Map<string, number>();

  /** An envelope for which `isDone` holds is left out, as if it had left its lane. */
  constructor(
    private readonly queues: Pick<Queues, 'read'>,
    private readonly isDone: (envelope: Envelope) => boolean,
  ) {}

  /**
   * Reads the lanes in `first`. Then reads each lane that an envelope has marked and that is not covered yet,
   * if `mayRead` allows it. `given` has the heads that do not come from Redis, such as due timers.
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
   * Whether the head that was read of `lane` has every envelope that `envelope` may have to follow there.
   * That is certain in two cases. Either the head has an envelope with a number above the mark, or the head
   * is the whole lane and was read after `envelope` was first seen. An earlier read might have missed an
   * envelope that was added just before `envelope` was sent.
   */
  covers(envelope: Envelope, lane: string): boolean {
    const head = this.byLane.get(lane);
    if (!head) return false;
    const mark = envelope.marks[lane] as number;
    if (head.envelopes.some(({ number }) => number > mark)) return true;
    return head.isWhole && (this.readIn.get(lane) as number) > (envelope.firstSeenIn as number);
  }

  private note(lane: string, head: LaneHead): void {
    this.byLane.set(lane, {
      ...head,
      envelopes: head.envelopes.filter((each) => !this.isDone(each)),
    });
    this.readIn.set(lane, this.round);
    for (const envelope of head.envelopes) envelope.firstSeenIn ??= this.round;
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
