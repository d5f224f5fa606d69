import type { Call } from './connection';
import { Connection } from './connection';
import { KeylaneError } from './errors';
import { Gatherer } from './gatherer';
import { onAbort } from './signals';

const DEFAULT_TIMEOUT_MS = 60_000;
const MAX_TIMEOUT_MS = 86_400_000;
const DEFAULT_RETRIES = 8;
const FIRST_BACKOFF_MS = 200;
const MAX_BACKOFF_MS = 5000;
const WORTH_A_RETRY = [408, 429, 502, 503, 504];

export interface ClientOptions {
  /** Where the API is, with the path that its router is mounted under, if any. */
  url: string;
  apiKey: string;
  /** For a whole call, retries and waiting included. Default 60,000. */
  timeoutMs?: number;
  /** How often one request is sent again. Default 8. */
  retries?: number;
  /** Whether job calls made at the same time may share a request. Default true. */
  gather?: boolean;
  fetch?: typeof fetch;
}

export interface CallOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
}

function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      unwatch();
      resolve();
    };
    const timer = setTimeout(end, ms);
    const unwatch = onAbort(signal, end);
  });
}

/** Sends calls, and sends them again where that is safe and may help. */
export class Transport {
  readonly #connection: Connection;
  readonly #gatherers?: Map<string, Gatherer>;
  readonly #retries: number;
  readonly #timeoutMs?: number;

  constructor(options: ClientOptions) {
    const { url = '', apiKey = '', retries = DEFAULT_RETRIES, gather = true } = options;
    if (!/^\s*https?:\/\/[^@?#]+$/i.test(url) || !URL.canParse(url)) {
      throw new TypeError('url must look like http://127.0.0.1:3000');
    }
    if (!/^\s*[!-~]+\s*$/.test(apiKey)) throw new TypeError('apiKey must be one API or admin key');
    if (!(retries >= 0)) throw new RangeError('retries must be 0 or more');
    if (typeof gather !== 'boolean') throw new TypeError('gather must be true or false');
    const base = new URL(url).href.replace(/\/$/, '');
    const connection = new Connection(base, apiKey.trim(), options.fetch);
    this.#connection = connection;
    this.#retries = retries;
    this.#timeoutMs = options.timeoutMs;
    if (gather) this.#gatherers = new Map();
  }

  deadlineOf(options: CallOptions): number {
    const ms = options.timeoutMs ?? this.#timeoutMs ?? DEFAULT_TIMEOUT_MS;
    if (ms >= 0 && ms <= MAX_TIMEOUT_MS) return performance.now() + ms;
    throw new RangeError(`timeoutMs must be from 0 to ${MAX_TIMEOUT_MS}`);
  }

  /** A request waits for its jobs or does not, and scheduled jobs may be held up by PostgreSQL. */
  #gathererFor({ entry, wait, runAt }: Call): Gatherer | undefined {
    if (!entry || !this.#gatherers) return undefined;
    const kind = `${Boolean(wait)} ${runAt === undefined}`;
    if (!this.#gatherers.has(kind)) this.#gatherers.set(kind, new Gatherer(this.#connection));
    return this.#gatherers.get(kind);
  }

  async send<Reply>(call: Call): Promise<Reply> {
    const { signal, deadline, idempotencyKey } = call;
    const gatherer = this.#gathererFor(call);
    for (let tries = 0; ; tries += 1) {
      signal?.throwIfAborted();
      try {
        return (await (gatherer ?? this.#connection).send(call)) as Reply;
      } catch (error) {
        signal?.throwIfAborted();
        if (!(error instanceof KeylaneError)) throw error;
        error.idempotencyKey = idempotencyKey;
        const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** tries, MAX_BACKOFF_MS);
        // Spread out, so that a crowd that was turned away together does not return together.
        const restMs =
          (error.retryAfterSeconds ?? 0) * 1000 + (backoffMs * (1 + Math.random())) / 2;
        const passing = error.status === undefined || WORTH_A_RETRY.includes(error.status);
        const mayRetry = tries < this.#retries && performance.now() + restMs <= deadline;
        if (!passing || !mayRetry) throw error;
        await pause(restMs, signal);
      }
    }
  }
}
