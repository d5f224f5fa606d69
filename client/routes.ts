import type { Call } from './connection';
import { KeylaneError, StillQueuedError } from './errors';
import type { AnyRefusal, AnyResult, Cancellation, FinalJob, Job } from './jobs';
import type { CallOptions, Transport } from './transport';

export interface KeyedOptions extends CallOptions {
  /** By default each call gets a new one, which its retries share. */
  idempotencyKey?: string;
}

export interface WaitOptions extends CallOptions {
  /** False resolves as soon as the request is accepted. Default true. */
  wait?: boolean;
}

export interface JobOptions extends KeyedOptions, WaitOptions {
  /** The job joins its line at this time. Text is RFC 3339 with an offset. */
  runAt?: Date | string;
  /** If it is still undecided at this time, it ends `rejected` with `job_expired`. */
  expiresAt?: Date | string;
}

export interface Repeatable {
  /** Present if the API had this request already. That includes a try of this call whose answer was lost. */
  repeat?: true;
}

export interface JobMethod<Input, Result = AnyResult, Refusal = AnyRefusal, Options = JobOptions> {
  (
    input: Input,
    options?: Options & { wait?: true },
  ): Promise<FinalJob<Result, Refusal> & Repeatable>;
  (input: Input, options: Options): Promise<Job<Result, Refusal> & Repeatable>;
}

export type Method<Input, Reply, Options = CallOptions> = (
  input: Input,
  options?: Options,
) => Promise<Reply>;

export interface PageQuery {
  limit?: number;
  cursor?: string;
}

export interface Page<Row> {
  data: Row[];
  nextCursor: string | null;
}

/** Called, it gives one page; `all` walks through every page. */
export interface ListMethod<Filter, Row, Reply = Page<Row>> {
  (...args: ListArguments<Filter>): Promise<Reply>;
  all(...args: ListArguments<Filter>): AsyncGenerator<Row>;
}

type ListArguments<Filter> = object extends Filter
  ? [query?: Filter & PageQuery, options?: CallOptions]
  : [query: Filter & PageQuery, options?: CallOptions];

type Route = `${'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'} /${string}`;
type Fields = Record<string, string | number | undefined>;

/** An API that is shutting down answers a wait at once; this keeps the asking calm. */
const MIN_POLL_MS = 100;

const PATH_FIELD = /:(\w+)/g;

/** A URL drops an empty, "." or ".." segment, which would name another route. The API trims. */
function segment(value: Fields[string]): string {
  return encodeURIComponent(String(value ?? '').replace(/^\.{0,2}$/, '$& '));
}

/** A user id that went missing on its way here must not turn one user's list into everyone's. */
function assertUserIsNamed(query: Fields): void {
  if (!('userId' in query) || (query.userId ?? undefined) !== undefined) return;
  const message = `userId: is ${String(query.userId)}; leave the field out to list every user's`;
  throw new KeylaneError(message, { code: 'invalid', status: 400, field: 'userId' });
}

function queryValue(value: unknown): string {
  return value instanceof Date ? value.toISOString() : String(value);
}

/** The API judges the text. This refuses what could not even be sent in a header. */
function timeText(time: Date | string | undefined, field: string): string | undefined {
  if (time === undefined) return undefined;
  const text: unknown = typeof time === 'string' ? time.trim() : (time as Date | null)?.toJSON?.();
  if (typeof text === 'string' && /^[ -~]+$/.test(text)) return text;
  const message = `${field}: must be a valid Date, or an RFC 3339 time with an offset`;
  throw new KeylaneError(message, { code: 'invalid', status: 400, field });
}

/** The fields of a call's path and body together, as the API would read them. */
function wholeInput({ body }: Call, input: Fields, inPath: string[]): string {
  if (body && inPath.length === 0) return body;
  const whole = { ...input };
  for (const field of inPath) whole[field] = String(whole[field] ?? '');
  return JSON.stringify(whole);
}

/** Makes the client's methods. Fields that the path names go there, the rest in query or body. */
export class Routes {
  constructor(private readonly transport: Transport) {}

  plain<Input, Reply>(route: Route): Method<Input, Reply> {
    return async (input, options = {}) => this.transport.send(this.callOf(route, input, options));
  }

  /** For a route that takes nothing but the one field in its path. */
  byId<Id, Reply>(route: Route): Method<Id, Reply> {
    const [field = ''] = /(?<=:)\w+/.exec(route) ?? [];
    return (id, options) => this.plain<object, Reply>(route)({ [field]: id }, options);
  }

  /** For a request that would apply twice if it were sent again without a key. */
  keyed<Input, Reply>(route: Route): Method<Input, Reply & Repeatable, KeyedOptions> {
    return async (input, { idempotencyKey = crypto.randomUUID(), ...options } = {}) =>
      this.transport.send({ ...this.callOf(route, input, options), idempotencyKey });
  }

  list<Filter extends object, Row, Reply extends Page<Row> = Page<Row>>(
    route: Route,
    fixed: Fields = {},
  ): ListMethod<Filter, Row, Reply> {
    const page = async (query: PageQuery = {}, options?: CallOptions): Promise<Reply> => {
      assertUserIsNamed({ ...query });
      return this.plain<object, Reply>(route)({ ...query, ...fixed }, options);
    };
    async function* all(query: PageQuery = {}, options?: CallOptions): AsyncGenerator<Row> {
      let { cursor } = query;
      do {
        const { data, nextCursor } = await page({ ...query, cursor }, options);
        yield* data;
        cursor = nextCursor ?? undefined;
      } while (cursor);
    }
    return Object.assign(page, { all });
  }

  /** With the `type` of its jobs, calls to the route may be gathered into lists. */
  job<Input, Result, Refusal>(route: Route, type?: string): JobMethod<Input, Result, Refusal> {
    const inPath = route.match(PATH_FIELD)?.map((field) => field.slice(1)) ?? [];
    const submit = async (input: Input, options: JobOptions = {}): Promise<Job & Repeatable> => {
      const { wait = true, idempotencyKey = crypto.randomUUID() } = options;
      const call = this.callOf(route, input, options);
      call.wait = wait;
      call.idempotencyKey = idempotencyKey;
      if (type) call.entry = { type, input: wholeInput(call, input as Fields, inPath) };
      const sentAt = performance.now();
      const job = await this.transport.send<Job & Repeatable>(call);
      if (!wait || job.status !== 'queued') return job;
      const final = await this.untilFinal(job, call, sentAt);
      return job.repeat ? { ...final, repeat: true } : final;
    };
    return submit as JobMethod<Input, Result, Refusal>;
  }

  async waitFor(id: string, options: CallOptions = {}): Promise<FinalJob> {
    const call = this.callOf('GET /v1/jobs/:id', { id }, options);
    const sentAt = performance.now();
    return this.untilFinal(await this.transport.send<Job>({ ...call, wait: true }), call, sentAt);
  }

  async cancel(id: string, options: WaitOptions = {}): Promise<Cancellation> {
    const call = this.callOf('POST /v1/jobs/:id/cancel', { id }, options);
    return this.transport.send({ ...call, wait: options.wait ?? true });
  }

  private async untilFinal(
    job: Job,
    { signal, deadline }: Call,
    sentAt: number,
  ): Promise<FinalJob> {
    const { id } = job;
    const call = { method: 'GET', path: `/v1/jobs/${segment(id)}`, wait: true, signal, deadline };
    while (job.status === 'queued') {
      if (performance.now() + MIN_POLL_MS >= deadline) throw new StillQueuedError(id);
      const restMs = sentAt + MIN_POLL_MS - performance.now();
      if (restMs > 0) await new Promise((resolve) => setTimeout(resolve, restMs));
      sentAt = performance.now();
      job = await this.transport.send<Job>(call).catch((error) => {
        // Whatever went wrong, the caller must learn that the job was accepted.
        throw error instanceof KeylaneError ? new StillQueuedError(id, error) : error;
      });
    }
    return job;
  }

  private callOf(route: Route, input: unknown, options: JobOptions): Call {
    const [method = '', pattern = ''] = route.split(' ');
    const rest = { ...(input as Fields) };
    const path = pattern.replace(PATH_FIELD, (_match, field: string) => {
      const value = rest[field];
      delete rest[field];
      return segment(value);
    });
    const { signal } = options;
    const deadline = this.transport.deadlineOf(options);
    // Sent on every route, so that one which cannot honour them refuses them.
    const runAt = timeText(options.runAt, 'runAt');
    const expiresAt = timeText(options.expiresAt, 'expiresAt');
    if (method !== 'GET' && method !== 'DELETE') {
      return { method, path, body: JSON.stringify(rest), signal, deadline, runAt, expiresAt };
    }
    const given = Object.entries(rest).filter(([, value]) => value !== undefined && value !== null);
    const query = new URLSearchParams(
      given.map(([name, value]): [string, string] => [name, queryValue(value)]),
    ).toString();
    return { method, path: query ? `${path}?${query}` : path, signal, deadline, runAt, expiresAt };
  }
}
