import type { Call, Connection } from './connection';
import type { Pending } from './job-list';
import { entryText, sendList } from './job-list';
import type { Job } from './jobs';

/** Several lists of this size keep the client, the API and the worker all at work at once. */
const MAX_CALLS = 256;
/** Below the 100 kB that an Express application takes by default, ahead of a mounted router. */
const MAX_CHARS = 64 * 1024;
/** With this many requests on their way, new calls collect until one is answered. */
const MAX_FRESH_REQUESTS = 4;
/** An older request no longer counts, so that slow jobs hold back no call that comes later. */
const FRESH_MS = 20;

/** Turns concurrent job calls into few requests. No call waits for others to come. */
export class Gatherer {
  private waiting: Pending[] = [];
  private chars = 0;
  private fresh = 0;
  /** What each call that leaves alone calls once it is answered. */
  private readonly alone = new Map<Call, () => void>();

  constructor(private readonly connection: Connection) {}

  async send(call: Call): Promise<unknown> {
    const job = await new Promise<Job | undefined>((resolve, reject) =>
      this.add({ call, text: entryText(call), resolve, reject }),
    );
    if (job) return job;
    // Sent from here, so that `fetch` runs in the caller's async context.
    try {
      return await this.connection.send(call);
    } finally {
      this.alone.get(call)?.();
      this.alone.delete(call);
    }
  }

  private add(pending: Pending): void {
    const { length } = pending.text;
    if (this.waiting.length >= MAX_CALLS || this.chars + length > MAX_CHARS) this.flush();
    this.chars += length;
    if (this.waiting.push(pending) === 1) this.flushSoon();
  }

  /** After the code that is running now, whose other calls then leave with this one. */
  private flushSoon(): void {
    void Promise.resolve().then(() => this.fresh < MAX_FRESH_REQUESTS && this.flush());
  }

  private flush(): void {
    const group: Pending[] = [];
    for (const pending of this.waiting) {
      if (pending.call.signal?.aborted) pending.reject(pending.call.signal.reason);
      else group.push(pending);
    }
    this.waiting = [];
    this.chars = 0;
    const [first, second] = group;
    if (second) void sendList(this.connection, group).finally(this.countRequest());
    else if (first) {
      this.alone.set(first.call, this.countRequest());
      first.resolve();
    }
  }

  /** Gives the function that says the request has been answered. */
  private countRequest(): () => void {
    let counted = true;
    const uncount = (): void => {
      if (!counted) return;
      counted = false;
      clearTimeout(timer);
      this.fresh -= 1;
      this.flushSoon();
    };
    const timer = setTimeout(uncount, FRESH_MS);
    this.fresh += 1;
    return uncount;
  }
}
