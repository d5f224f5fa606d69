import type { ServerResponse } from 'node:http';
import { STATUS_CODES } from 'node:http';
import type { ErrorRequestHandler, Response } from 'express';
import type { ProblemView } from '../input/problem';
import { invalid, Problem, unavailable } from '../input/problem';
import type { Logger } from '../logs/logger';
import { describeError } from '../logs/logger';
import { DeadlineError } from '../pacing/waits';
import { databaseErrorKind } from '../postgres/errors';
import { tooLarge } from './body';

/** Writes straight to the socket; Express's `json()` spends a tenth of a request on ETags. */
export function sendJson(
  response: ServerResponse,
  status: number,
  body: unknown,
  headers: Record<string, string> = {},
): void {
  const text = JSON.stringify(body);
  response.writeHead(status, {
    'Content-Type': 'application/json; charset=utf-8',
    'Content-Length': Buffer.byteLength(text),
    'Cache-Control': 'no-store',
    ...headers,
  });
  response.end(text);
}

function isStoreOutage(error: unknown): boolean {
  const kind = databaseErrorKind(error);
  return error instanceof DeadlineError || (kind !== undefined && kind !== 'defect');
}

function asProblem(error: unknown): Problem | undefined {
  if (error instanceof Problem) return error;
  if (error instanceof URIError) return invalid('path', 'is not valid percent-encoding');
  if (isStoreOutage(error)) return unavailable('PostgreSQL is unavailable.', error);
  // The body parser's own messages quote the body, which may hold a code.
  const { status, limit } = Object(error) as { status?: number; limit: number };
  switch (status) {
    case 400:
      return invalid('body', 'is not valid JSON');
    case 413:
      return tooLarge(limit);
    case 415:
      return new Problem(415, 'unsupported_media_type', 'Send JSON in UTF-8.');
    default:
      return undefined;
  }
}

/** Gives what the caller is told of an error. */
export type Refuse = (error: unknown, route?: string) => ProblemView;

/** It counts each problem by its code, and logs the errors that nobody expected. */
export function refuser(log: Logger, count?: (code: string) => void): Refuse {
  return (error, route) => {
    const known = asProblem(error);
    if (!known) log.error({ route, error: describeError(error) }, 'Request failed');
    const { status, code, message, field, retryAfterSeconds } =
      known ?? new Problem(500, 'internal_error', 'Something went wrong; the log has the cause.');
    count?.(code);
    const title = STATUS_CODES[status] ?? '';
    return { type: 'about:blank', title, status, code, detail: message, field, retryAfterSeconds };
  };
}

export function problemHandler(refuse: Refuse): ErrorRequestHandler {
  return (error, request, response, next) => {
    if (response.headersSent) return next(error);
    const problem = refuse(error, (request.route as { path?: string } | undefined)?.path);
    const { status, retryAfterSeconds } = problem;
    sendJson(response, status, problem, {
      'Content-Type': 'application/problem+json',
      ...(status === 401 && { 'WWW-Authenticate': 'Bearer' }),
      ...(retryAfterSeconds && { 'Retry-After': String(retryAfterSeconds) }),
    });
  };
}

/**
 * Sends the head of a response that may stay open for hours. Node.js keeps the request for as long,
 * so this lets go of its headers and of the router's state, which are a third of a stream's memory.
 */
export function beginStream(
  response: Response,
  status: number,
  headers?: Record<string, string>,
): ServerResponse {
  response.writeHead(status, headers).flushHeaders();
  Object.assign(response.req, { headers: {}, rawHeaders: [], params: {}, next: undefined });
  return response;
}
