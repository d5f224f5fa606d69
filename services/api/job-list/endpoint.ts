import type { Request } from 'express';
import { z } from 'zod';
import { callerOf } from '../../../shared/engine/endpoints/caller';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { actorOf, traceHeadersOf } from '../../../shared/engine/endpoints/endpoint';
import type { Intake } from '../../../shared/engine/intake/intake';
import { familyOf } from '../../../shared/engine/operations/operation';
import { assertFitsBody, objectOf, rawBodyOf } from '../../../shared/platform/http/body';
import { asHeaderText, preferredMs, preferredWaitMs } from '../../../shared/platform/http/headers';
import { jsonReader } from '../../../shared/platform/http/json-reader';
import type { Refuse } from '../../../shared/platform/http/replies';
import { parseShape } from '../../../shared/platform/input/parse';
import { invalid, Problem } from '../../../shared/platform/input/problem';
import { checkedTrace, isTraceparent } from '../../../shared/platform/tracing/tracing';
import type { Authorize } from '../auth';
import { ListAdmission } from './admission';
import type { Queueable } from './rounds';
import {
  entrySchema,
  listOutline,
  listReply,
  listSchema,
  MAX_ENTRIES,
  MAX_LIST_BYTES,
  MAX_LIST_VALUES,
} from './schemas';
import { submitList } from './submit';
import { mapInSlices } from './slices';

const JOB_LIST_PATH = '/v1/jobs';

const noQuery = z.strictObject({});

function unknownType(): Problem {
  const detail = 'type: is not the name of an operation that has a job route here';
  return new Problem(404, 'not_found', detail, { field: 'type' });
}

/** Gives the function that checks an entry of this request as the entry's own route would. */
function entryChecker(
  request: Request,
  intake: Intake,
  routes: Map<string, Endpoint>,
  authorize: Authorize,
): (raw: unknown) => Promise<Queueable> {
  const actors = new Map<Endpoint, string>();
  const trace = traceHeadersOf(request);
  return async (raw) => {
    const entry = parseShape(entrySchema, raw, 'entry');
    const route = routes.get(entry.type);
    if (!route?.operation) throw unknownType();
    const { operation } = route;
    if (!actors.has(route)) actors.set(route, authorize(request, route));
    const input = objectOf(entry.input, 'input');
    assertFitsBody(input);
    const submission = await intake.prepare(operation, input, {
      idempotencyKey: entry.idempotencyKey && asHeaderText(entry.idempotencyKey),
      actor: actorOf(request, operation, actors.get(route)),
      ...trace,
      runAt: entry.runAt,
      expiresAt: entry.expiresAt,
    });
    if (isTraceparent(entry.traceparent)) Object.assign(submission.request, checkedTrace(entry));
    return { submission, family: familyOf(operation) };
  };
}

/** Takes the operations of the job routes among `endpoints`, and no others. */
export function jobListEndpoint(
  endpoints: Endpoint[],
  authorize: Authorize,
  refuse: Refuse,
): Endpoint {
  const routes = new Map(
    endpoints.flatMap((route) => (route.operation ? [[route.operation.name, route] as const] : [])),
  );
  const admission = new ListAdmission();
  const read = jsonReader(MAX_LIST_BYTES, MAX_LIST_VALUES);
  return {
    method: 'post',
    path: JOB_LIST_PATH,
    summary: `Submit up to ${MAX_ENTRIES} jobs in one request`,
    headers: ['Prefer'],
    body: listSchema,
    reply: listReply,
    async readBody(request, response, next) {
      await admission.enter(request);
      read(request, response, next);
    },
    async answer(request, intake) {
      if (request.url.includes('?')) parseShape(noQuery, { ...request.query });
      if (request.get('idempotency-key') !== undefined) {
        throw invalid('Idempotency-Key', 'belongs in each entry, as a field');
      }
      const { jobs, ordered } = parseShape(listOutline, rawBodyOf(request));
      const checks = await mapInSlices(jobs, entryChecker(request, intake, routes, authorize));
      const answers = await submitList(intake, checks, {
        ordered,
        waitMs: preferredWaitMs(request),
        lingerMs: preferredMs(request, 'linger'),
        caller: callerOf(request, jobs.length),
        onQueued: () => admission.leave(request),
      });
      const data = answers.map(({ job, error, isRepeat }) =>
        job && isRepeat ? { ...job, repeat: true } : (job ?? refuse(error, JOB_LIST_PATH)),
      );
      return { status: 200, body: { data } };
    },
  };
}
