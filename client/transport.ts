import { KeylaneError } from './errors';

const DEFAULT_TIMEOUT_MS = 60_000;
const MAX_TIMEOUT_MS = 86_400_000;
const DEFAULT_RETRIES = 8;
const FIRST_BACKOFF_MS = 200;
const MAX_BACKOFF_MS = 5000;
/** Below the 30 s after which many proxies end a silent request. */
const MAX_WAIT_SECONDS = 25;
/** Beyond the wait that was asked for. The API answers within 5 s even when a store is down. */
const SILENCE_LIMIT_MS = 10_000;
/** Lets the answer to a wait that ran to the deadline still arrive. */
const DEADLINE_GRACE_MS = 1000;
const WORTH_A_RETRY = [408, 429, 502, 503, 504];

export interface ClientOptions {
  /** Where the API is, with the path that its router is mounted under, if any. */
  url: string;
  apiKey: string;
  /** For a whole call, retries and waiting included. Default 60,000. */
  timeoutMs?: number;
  /** How often one request is sent again. Default 8. */
  retries?: number;
  fetch?: typeof fetch;
}

export interface CallOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
}

export interface Call {
  method: string;
  path: string;
  body?: object;
  idempotencyKey?: string;
  /** Asks the API to hold its answer until the job is final. */
  wait?: boolean;
  signal?: AbortSignal;
  /** By `performance.now()`. */
  deadline: number;
}

/** Quoted, so that spaces and quotes survive, and as UTF-8 bytes, as curl would send it. */
function idempotencyHeader(key: string): string {
  return String.fromCharCode(...new TextEncoder().encode(`"${key.replace(/["\\]/g, '\\$&')}"`));
}

function retryAfterSecondsOf({ headers }: Response): number | undefined {
  const text = headers.get('retry-after') ?? '';
  const seconds = /^\d+$/.test(text) ? Number(text) : (Date.parse(text) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(seconds, 0);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function bodyOf(response: Response, text: string): unknown {
  const { status, ok } = response;
  const body = parseJson(text);
  if (status === 204 || (ok && body)) return body;
  const { code, detail, field } = Object(body) as Record<string, string | undefined>;
  throw new KeylaneError(detail ?? `The answer (HTTP ${status}) is not Keylane's. Check the url.`, {
    code: code ?? 'unexpected_response',
    status,
    field,
    retryAfterSeconds: retryAfterSecondsOf(response),
  });
}

function pause(ms: number, signal?: AbortSignal): Promise<void> {
  // A signal of its own, so that many calls can share the caller's without piling up listeners.
  const own = AbortSignal.any(signal ? [signal] : []);
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      own.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    own.addEventListener('abort', end);
  });
}

/** Sends requests, and sends them again where that is safe and may help. */
export class Transport {
  readonly #url: string;
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    const { url = '', apiKey = '', retries = DEFAULT_RETRIES } = options;
    if (!/^\s*https?:\/\/[^@?#]+$/i.test(url) || !URL.canParse(url)) {
      throw new TypeError('url must look like http://127.0.0.1:3000');
    }
    if (!/^\s*[!-~]+\s*$/.test(apiKey)) throw new TypeError('apiKey must be one API or admin key');
    if (!(retries >= 0)) throw new RangeError('retries must be 0 or more');
    this.#url = new URL(url).href.replace(/\/$/, '');
    this.#options = { ...options, apiKey: apiKey.trim() };
  }

  deadlineOf(options: CallOptions): number {
    const ms = options.timeoutMs ?? this.#options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    if (ms >= 0 && ms <= MAX_TIMEOUT_MS) return performance.now() + ms;
    throw new RangeError(`timeoutMs must be from 0 to ${MAX_TIMEOUT_MS}`);
  }

  async send<Reply>(call: Call): Promise<Reply> {
    const { signal, deadline, idempotencyKey } = call;
    const { apiKey, retries = DEFAULT_RETRIES } = this.#options;
    const body = JSON.stringify(call.body);
    const headers = new Headers({ Authorization: `Bearer ${apiKey}` });
    if (body) headers.set('Content-Type', 'application/json');
    if (idempotencyKey !== undefined) {
      headers.set('Idempotency-Key', idempotencyHeader(idempotencyKey));
    }
    for (let tries = 0; ; tries += 1) {
      signal?.throwIfAborted();
      try {
        return (await this.sendOnce(call, headers, body)) as Reply;
      } catch (thrown) {
        signal?.throwIfAborted();
        const error = Object.assign(thrown as KeylaneError, { idempotencyKey });
        const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** tries, MAX_BACKOFF_MS);
        // Spread out, so that a crowd that was turned away together does not return together.
        const restMs =
          (error.retryAfterSeconds ?? 0) * 1000 + (backoffMs * (1 + Math.random())) / 2;
        const passing = error.status === undefined || WORTH_A_RETRY.includes(error.status);
        if (!passing || tries >= retries || performance.now() + restMs > deadline) throw error;
        await pause(restMs, signal);
      }
    }
  }

  private async sendOnce(call: Call, headers: Headers, body?: string): Promise<unknown> {
    const { fetch: request = fetch } = this.#options;
    const leftMs = Math.max(call.deadline - performance.now(), 0);
    const waitMs = call.wait ? Math.min(leftMs, MAX_WAIT_SECONDS * 1000) : 0;
    if (call.wait) headers.set('Prefer', `wait=${(waitMs / 1000).toFixed(3)}`);
    const silence = new AbortController();
    const limitMs = Math.min(waitMs + SILENCE_LIMIT_MS, leftMs + DEADLINE_GRACE_MS);
    const timer = setTimeout(() => silence.abort(), limitMs);
    const signal = AbortSignal.any([silence.signal, ...(call.signal ? [call.signal] : [])]);
    let response: Response, text: string;
    try {
      // A followed redirect would turn a POST into a GET.
      const init = { method: call.method, headers, body, signal, redirect: 'manual' } as const;
      response = await request(this.#url + call.path, init);
      text = await response.text();
    } catch (cause) {
      throw new KeylaneError(`No answer from ${this.#url}`, { code: 'unreachable', cause });
    } finally {
      clearTimeout(timer);
    }
    return bodyOf(response, text);
  }
}
