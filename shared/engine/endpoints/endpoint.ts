import type { ServerResponse } from 'node:http';
import type { Request, RequestHandler } from 'express';
import { z } from 'zod';
import { bodyOf } from '../../platform/http/body';
import { idempotencyKeyOf, preferredWaitMs } from '../../platform/http/headers';
import { isInSession } from '../../platform/http/rights';
import { parseInput } from '../../platform/input/parse';
import { invalid, notFound } from '../../platform/input/problem';
import { withDeadline } from '../../platform/pacing/waits';
import type { Trace } from '../../platform/tracing/tracing';
import type { Answered, Intake } from '../intake/intake';
import type { Operation } from '../operations/operation';
import { readTime } from '../operations/times';
import { callerOf } from './caller';

const ANSWER_DEADLINE_MS = 5000;

export interface Reply {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
  /** Used in place of `body`. It gets the response once the status and headers are set, and must end it. */
  stream?: (response: ServerResponse) => void;
}

interface Description {
  method: 'get' | 'post' | 'put' | 'patch' | 'delete';
  /** In Express's form: `/v1/items/:sku`. */
  path: string;
  summary: string;
  admin?: boolean;
  /** Anyone may call the route without an API key, even from a page of another origin. */
  keyless?: boolean;
  /** A caller that accepts `text/event-stream` gets `reply` as server-sent events. */
  streams?: boolean;
  /** Keeps the request's body out of the admin trail. */
  privateBody?: boolean;
  /** The body of a 200, for the OpenAPI document. A plain route without one answers 204. */
  reply?: z.ZodType;
  /** True for a plain route that calls `markRepeat`, although it takes no `Idempotency-Key`. */
  marksRepeats?: boolean;
  /** The request headers that a plain route honours. */
  headers?: ('Idempotency-Key' | 'Prefer')[];
}

/** One route, with the schemas that both validate it and describe it. */
export interface Endpoint extends Description {
  params?: z.ZodType;
  query?: z.ZodType;
  body?: z.ZodType;
  /**
   * Set on a job route, whose path parameters and body together are the operation's input.
   * `POST /v1/jobs` then takes the operation too, so `answer` must do no more than submit it.
   */
  operation?: Operation;
  /** True if the route answers like a job route, although it has no operation of its own. */
  queuesJob?: boolean;
  /** For a route whose body has other limits than the usual ones. */
  readBody?: RequestHandler;
  /** `actor` is the name of the API key that the request came with. */
  answer(request: Request, intake: Intake, actor: string): Promise<Reply>;
}

interface PlainRoute<Params, Query, Body> extends Description {
  params?: z.ZodType<Params>;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** The result becomes the body of a 200. If it is undefined, the answer is a 204. */
  handle(call: { params: Params; query: Query; body: Body; request: Request }): Promise<unknown>;
}

const nothing = z.strictObject({});

/** Makes a plain route, which `handle` answers directly. For a job route, see `jobEndpoint`. */
export function endpoint<Params, Query, Body>(route: PlainRoute<Params, Query, Body>): Endpoint {
  const parse = <T>(schema: z.ZodType<T> | undefined, raw: object): T =>
    parseInput<unknown>(schema ?? nothing, { ...raw }) as T;
  return {
    ...route,
    async answer(request) {
      const handling = route.handle({
        params: parse(route.params, request.params),
        query: parse(route.query, request.query),
        body: parse(route.body, bodyOf(request)),
        request,
      });
      const deadlineMs = ANSWER_DEADLINE_MS + preferredWaitMs(request);
      const body = await withDeadline(handling, deadlineMs, 'A store');
      return { status: body === undefined ? 204 : 200, body };
    },
  };
}

export function found<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw notFound(what);
  return value;
}

export function traceHeadersOf({ headers }: Request): Trace {
  return {
    traceparent: headers.traceparent as string | undefined,
    tracestate: headers.tracestate as string | undefined,
  };
}

const REPEAT_HEADER = { 'Keylane-Repeat': 'true' };

/** Lets a plain route say that it replays the answer to an earlier request. */
export function markRepeat(request: Request): void {
  request.res?.set(REPEAT_HEADER);
}

export function jobReply(request: Request, { job, isRepeat }: Answered, waitMs: number): Reply {
  const status = waitMs > 0 && job.status !== 'queued' ? 200 : 202;
  const headers = {
    Location: `${request.baseUrl}/v1/jobs/${job.id}`,
    ...(isRepeat && REPEAT_HEADER),
  };
  return { status, body: job, headers };
}

/**
 * Gives the actor to store with a job. The admin trail keeps every job that has an actor. So only admin
 * operations and requests from the console get one, and a shop's ordinary traffic does not.
 */
export function actorOf(
  request: Request,
  { admin }: Operation,
  keyName?: string,
): string | undefined {
  return admin || isInSession(request) ? keyName : undefined;
}

/** A route that queues the operation. Path parameters are named after fields of its input. */
export function jobEndpoint(
  method: 'post' | 'put' | 'patch' | 'delete',
  path: string,
  operation: Operation,
): Endpoint {
  return {
    method,
    path,
    operation,
    summary: operation.summary ?? operation.name,
    admin: operation.admin,
    async answer(request, intake, keyName) {
      if (request.url.includes('?')) parseInput(nothing, { ...request.query });
      const input = bodyOf(request);
      for (const [name, value] of Object.entries(request.params)) {
        if (name in input) throw invalid(name, 'belongs in the path, not in the body');
        input[name] = value;
      }
      const waitMs = preferredWaitMs(request);
      const idempotencyKey = idempotencyKeyOf(request);
      const actor = actorOf(request, operation, keyName);
      const answered = await intake.answer(operation, input, {
        idempotencyKey,
        actor,
        ...traceHeadersOf(request),
        waitMs,
        caller: callerOf(request),
        runAt: readTime(request.headers['keylane-run-at'], 'Keylane-Run-At'),
        expiresAt: readTime(request.headers['keylane-expires-at'], 'Keylane-Expires-At'),
      });
      return jobReply(request, answered, waitMs);
    },
  };
}
