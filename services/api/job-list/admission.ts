import type { Request } from 'express';
import { Problem } from '../../../shared/platform/input/problem';

/** The bodies of the lists that are being checked and queued. An entry takes about 40 times its bytes in memory. */
const MAX_BYTES_AT_WORK = 512 * 1024;
/** No list counts for more, since the number of its entries and values is limited too. */
const MAX_BYTES_COUNTED = 128 * 1024;
/** A list this short costs no more than a few single requests, so it does not wait behind a flood. */
const SHORT_LIST_BYTES = 4096;
const MAX_WAIT_MS = 10_000;

function countedBytesOf({ headers }: Request): number {
  const bytes = headers['content-encoding']
    ? Infinity
    : Number(headers['content-length'] ?? Infinity);
  return Math.min(bytes, MAX_BYTES_COUNTED);
}

function tooManyLists(): Problem {
  const detail = 'This API is busy with other lists. Nothing was queued. Try again shortly.';
  return new Problem(429, 'backlog_full', detail, { retryAfterSeconds: 1 });
}

/** Long lists take turns, before their bodies are read, so that a burst of them cannot fill the heap. */
export class ListAdmission {
  /** In order of arrival, each with the function that lets it in. */
  private readonly waiting = new Map<Request, () => void>();
  private readonly atWork = new Set<Request>();
  private bytesAtWork = 0;

  /** Resolves when it is the list's turn. If its caller hangs up before that, it never ends. */
  enter(request: Request): Promise<void> {
    if (countedBytesOf(request) <= SHORT_LIST_BYTES) return Promise.resolve();
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.leave(request);
        reject(tooManyLists());
      }, MAX_WAIT_MS);
      request.res?.once('close', () => {
        clearTimeout(timer);
        this.leave(request);
      });
      this.waiting.set(request, () => {
        clearTimeout(timer);
        resolve();
      });
      this.admit();
    });
  }

  /** Call it once the entries are queued. Waiting for their outcomes has a limit of its own. */
  leave(request: Request): void {
    this.waiting.delete(request);
    if (this.atWork.delete(request)) this.bytesAtWork -= countedBytesOf(request);
    this.admit();
  }

  private admit(): void {
    for (const [request, letIn] of this.waiting) {
      const bytes = countedBytesOf(request);
      if (this.bytesAtWork + bytes > MAX_BYTES_AT_WORK) return;
      this.waiting.delete(request);
      this.atWork.add(request);
      this.bytesAtWork += bytes;
      letIn();
    }
  }
}
