import type { ServerResponse } from 'node:http';
import type { Logger } from '../../platform/logs/logger';
import { repeat } from '../../platform/pacing/repeat';
import { pause } from '../../platform/pacing/waits';
import { tooManyWatchers } from './limits';
import type { SubjectReader } from './reader';
import { SUBJECTS_PER_READ } from './reader';
import type { WatchView } from './schemas';
import { Stream } from './stream';
import type { OpenedWatch, Tokens, Watch } from './tokens';

const REST_BETWEEN_ROUNDS_MS = 250;
/** Streams get this share of the time. So with more watchers, updates come later and cost no more. */
const TIME_SHARE = 0.1;
const MAX_REST_MS = 5000;
/** Past this share of the places, a subject that has a stream gets no other. One buyer cannot take all. */
const SHARE_FOR_COPIES = 5 / 6;

interface StreamParts {
  reader: SubjectReader;
  tokens: Tokens;
  log: Logger;
  limit: number;
  /** Ends every stream. The browsers then reconnect, and reach another API. */
  stopping: AbortSignal;
}

/** The open streams of one API. One loop reads all their subjects in turn, and sends what has changed. */
export class Streams {
  private readonly open = new Set<Stream>();
  private readonly countBySubject = new Map<string, number>();

  constructor(private readonly parts: StreamParts) {
    const { log, stopping } = parts;
    if (stopping.aborted) return;
    const loop = repeat('Updating watch links', REST_BETWEEN_ROUNDS_MS, log, () => this.round());
    stopping.addEventListener('abort', () => {
      void loop.stop();
      for (const stream of this.open) stream.end();
    });
  }

  /** Throws a 429 if there is no place for a stream of this watch. */
  assertRoom({ subject }: Watch): void {
    const { limit } = this.parts;
    const isCopy = this.countBySubject.has(JSON.stringify(subject));
    if (this.open.size < (isCopy ? limit * SHARE_FOR_COPIES : limit)) return;
    throw tooManyWatchers(`This API has no place for another stream. It keeps ${limit} at most.`);
  }

  add(watch: OpenedWatch, response: ServerResponse, first: WatchView): void {
    if (response.destroyed) return;
    const stream = new Stream(watch, response);
    this.open.add(stream);
    this.count(watch, 1);
    response.once('close', () => {
      this.open.delete(stream);
      this.count(watch, -1);
    });
    stream.update(first);
    if (this.parts.stopping.aborted) stream.end();
  }

  private count({ subject }: Watch, change: number): void {
    const key = JSON.stringify(subject);
    const count = (this.countBySubject.get(key) ?? 0) + change;
    if (count > 0) this.countBySubject.set(key, count);
    else this.countBySubject.delete(key);
  }

  private async round(): Promise<void> {
    if (this.open.size === 0) return;
    const { stopping, tokens } = this.parts;
    // An operator replaces the key to end every link, and that must end the open streams too.
    const key = await tokens.currentKey();
    for (const stream of this.open) if (!stream.watch.key.equals(key)) stream.end();
    // People who stand near each other are cheaper to read together.
    const due = [...this.open].sort((a, b) => a.position - b.position);
    let failure: PromiseRejectedResult | undefined;
    while (due.length > 0 && !stopping.aborted) {
      const startedAt = performance.now();
      const some = due.splice(0, SUBJECTS_PER_READ).filter((stream) => this.open.has(stream));
      const results = await Promise.allSettled(some.map((stream) => this.refresh(stream)));
      failure ??= results.find((result) => result.status === 'rejected');
      const tookMs = performance.now() - startedAt;
      await pause(Math.min(tookMs / TIME_SHARE - tookMs, MAX_REST_MS), stopping);
    }
    if (failure) throw failure.reason;
  }

  private async refresh(stream: Stream): Promise<void> {
    try {
      const view = await this.parts.reader.read(stream.watch.subject);
      if (view) stream.update(view);
      else stream.end();
    } catch (error) {
      // While a store is down, a stream stays open with what it last showed, until its link expires.
      stream.update();
      throw error;
    }
  }
}
