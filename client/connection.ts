import type { KeylaneErrorFacts } from './errors';
import { KeylaneError } from './errors';
import { onAbort } from './signals';

/** Below the 30 s after which many proxies end a silent request. */
const MAX_WAIT_SECONDS = 25;
/** Beyond the wait that was asked for. The API answers within 5 s even when a store is down. */
const SILENCE_LIMIT_MS = 10_000;
/** Lets the answer to a wait that ran to the deadline still arrive. */
const DEADLINE_GRACE_MS = 1000;

export interface Call {
  method: string;
  path: string;
  /** As JSON. */
  body?: string;
  idempotencyKey?: string;
  runAt?: string;
  expiresAt?: string;
  /** Asks the API to hold its answer until the job is final. */
  wait?: boolean;
  signal?: AbortSignal;
  /** By `performance.now()`. */
  deadline: number;
  /** The same call as an entry of `POST /v1/jobs`, with its input as JSON. */
  entry?: { type: string; input: string };
  /** For a list of jobs: the first of their deadlines, and how long a slow one may hold the rest. */
  list?: { firstDeadline: number; lingerSeconds: number };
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

export function errorOf({
  detail,
  code,
  ...facts
}: Partial<KeylaneErrorFacts> & { detail?: string }): KeylaneError {
  const message = detail ?? `The answer (HTTP ${facts.status}) is not Keylane's. Check the url.`;
  return new KeylaneError(message, { ...facts, code: code ?? 'unexpected_response' });
}

function bodyOf(response: Response, text: string): unknown {
  const { status, ok, headers } = response;
  const body = parseJson(text);
  // A list of jobs has this field in place of the header, so a call gives the same either way.
  if (ok && body && headers.get('keylane-repeat') === 'true') return { ...body, repeat: true };
  if (status === 204 || (ok && body)) return body;
  const { code, detail, field } = Object(body) as Record<string, string | undefined>;
  throw errorOf({ code, detail, field, status, retryAfterSeconds: retryAfterSecondsOf(response) });
}

/** How long the API is asked to wait, and after how long its answer is given up. */
export function timesOf({ deadline, wait, list }: Call): { waitMs: number; limitMs: number } {
  const now = performance.now();
  const leftUntil = (time: number): number => Math.max(time - now, 0);
  const waitMs = wait
    ? Math.min(leftUntil(list?.firstDeadline ?? deadline), MAX_WAIT_SECONDS * 1000)
    : 0;
  const limitMs = Math.min(waitMs + SILENCE_LIMIT_MS, leftUntil(deadline) + DEADLINE_GRACE_MS);
  return { waitMs, limitMs };
}

/** Sends one request, once. */
export class Connection {
  readonly #url: string;
  readonly #apiKey: string;
  readonly #fetch?: typeof fetch;

  constructor(url: string, apiKey: string, request?: typeof fetch) {
    this.#url = url;
    this.#apiKey = apiKey;
    this.#fetch = request;
  }

  async send(call: Call): Promise<unknown> {
    call.signal?.throwIfAborted();
    const { method, body } = call;
    const request = this.#fetch ?? fetch;
    const { waitMs, limitMs } = timesOf(call);
    const headers = this.headersOf(call, waitMs);
    const silence = new AbortController();
    const timer = setTimeout(() => silence.abort(), limitMs);
    const unwatch = onAbort(call.signal, () => silence.abort());
    const { signal } = silence;
    let response: Response, text: string;
    try {
      // A followed redirect would turn a POST into a GET.
      const init = { method, headers, body, signal, redirect: 'manual' } as const;
      response = await request(this.#url + call.path, init);
      text = await response.text();
    } catch (cause) {
      throw this.unreachable(cause);
    } finally {
      clearTimeout(timer);
      unwatch();
    }
    return bodyOf(response, text);
  }

  unreachable(cause?: unknown): KeylaneError {
    return new KeylaneError(`No answer from ${this.#url}`, { code: 'unreachable', cause });
  }

  private headersOf(call: Call, waitMs: number): Headers {
    const { body, idempotencyKey, runAt, expiresAt, wait, list } = call;
    const headers = new Headers({ Authorization: `Bearer ${this.#apiKey}` });
    if (body) headers.set('Content-Type', 'application/json');
    if (idempotencyKey !== undefined) {
      headers.set('Idempotency-Key', idempotencyHeader(idempotencyKey));
    }
    if (runAt) headers.set('Keylane-Run-At', runAt);
    if (expiresAt) headers.set('Keylane-Expires-At', expiresAt);
    if (wait) headers.append('Prefer', `wait=${(waitMs / 1000).toFixed(3)}`);
    if (list) headers.append('Prefer', `linger=${list.lingerSeconds}`);
    return headers;
  }
}
