import { unlessAborted } from '../pacing/waits';

/**
 * First come, first served among callers in this process, so that only one of them asks Redis
 * for a key, and a release wakes one waiter instead of all.
 */
export class Turns {
  private readonly lastInLine = new Map<string, Promise<unknown>>();

  isTaken(keys: string[]): boolean {
    return keys.some((key) => this.lastInLine.has(key));
  }

  async take(keys: string[], giveUp: AbortSignal): Promise<() => void> {
    const { turn, leave } = this.join(keys);
    try {
      if (turn) await unlessAborted(turn, giveUp);
    } catch (error) {
      leave();
      throw error;
    }
    return leave;
  }

  /**
   * Joins the line of every key in one step, so two callers cannot deadlock. The result has no
   * `turn` to wait for if nobody is ahead.
   */
  join(keys: string[]): { turn?: Promise<void>; leave: () => void } {
    const ahead = keys.flatMap((key) => this.lastInLine.get(key) ?? []);
    const myTurn = Promise.all(ahead).then(() => undefined);
    let leave = (): void => undefined;
    const left = new Promise<void>((resolve) => (leave = resolve));
    // A caller that gives up keeps its place, so that later callers cannot pass earlier ones.
    const done = myTurn.then(() => left);
    for (const key of keys) this.lastInLine.set(key, done);
    const tidy = (): void => {
      for (const key of keys) if (this.lastInLine.get(key) === done) this.lastInLine.delete(key);
    };
    void done.then(tidy);
    let arrived = ahead.length === 0;
    return {
      turn: arrived ? undefined : myTurn.then(() => void (arrived = true)),
      leave: () => {
        if (arrived) tidy();
        leave();
      },
    };
  }
}
