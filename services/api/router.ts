import type { NextFunction, Request, Response } from 'express';
import { Router } from 'express';
import type { Endpoint, Reply } from '../../shared/engine/endpoints/endpoint';
import { Metrics } from '../../shared/engine/metrics/metrics';
import { answerPreflight, ANY_ORIGIN, shareRefusal } from '../../shared/platform/http/cross-origin';
import { readJson } from '../../shared/platform/http/json-reader';
import { beginStream, problemHandler, refuser, sendJson } from '../../shared/platform/http/replies';
import { noteAdminCheck } from '../../shared/platform/http/rights';
import { invalid } from '../../shared/platform/input/problem';
import { asAdminCall } from './admin-calls';
import { assertScopesExist, authorizer, isAllowed } from './auth';
import { keepLatestChanges } from './console/queued-changes';
import { consoleSessions } from './console/session';
import type { ApiContext } from './context';
import { jobListEndpoint } from './job-list/endpoint';
import { monitoringRouter } from './monitoring';
import { pagesRouter } from './pages';
import { referenceRouter } from './reference/router';
import { allEndpoints } from './routes';

function answerOf(
  api: ApiContext,
  endpoint: Endpoint,
  request: Request,
  actor: string,
): Promise<Reply> {
  const { admin, operation, method } = endpoint;
  const answer = (): Promise<Reply> => endpoint.answer(request, api.intake, actor);
  if (!admin || operation || method === 'get') return answer();
  return asAdminCall(api, { endpoint, request, actor }, answer);
}

/** Ignoring one would do now what was meant for later. */
function assertNoTimes(request: Request): void {
  const sent = ['Keylane-Run-At', 'Keylane-Expires-At'].find(
    (name) => request.get(name) !== undefined,
  );
  if (sent)
    throw invalid(sent, "is only for an operation's own route; a list has it in each entry");
}

/** Every route of the API. Requests for other paths pass through untouched. */
export function createRouter(api: ApiContext, extras: Endpoint[] = []): Router {
  const router = Router({ caseSensitive: true });
  const authorize = authorizer(api.settings);
  const metrics = new Metrics(api);
  const refuse = refuser(api.log, (code) => metrics.countRefusal(code));
  const routes = allEndpoints(api, authorize);
  const endpoints = [...routes, jobListEndpoint(routes, authorize, refuse), ...extras];
  assertScopesExist(api.settings, endpoints);

  keepLatestChanges(api);
  router.use(consoleSessions(api));
  for (const endpoint of endpoints) {
    const read = endpoint.readBody ?? readJson;
    router[endpoint.method](
      endpoint.path,
      // Before the body is read, so that a stranger costs no parsing.
      (request: Request, response: Response, next: NextFunction) => {
        response.locals.actor = endpoint.keyless ? '' : authorize(request, endpoint);
        noteAdminCheck(request, () => isAllowed(authorize, request, { ...endpoint, admin: true }));
        if (!endpoint.operation && endpoint.method !== 'get') assertNoTimes(request);
        return read(request, response, next);
      },
      async (request: Request, response: Response) => {
        const actor = response.locals.actor as string;
        const {
          status,
          body,
          stream,
          headers: own,
        } = await answerOf(api, endpoint, request, actor);
        const headers = endpoint.keyless ? { ...own, ...ANY_ORIGIN } : own;
        if (stream) stream(beginStream(response, status, headers));
        else if (body === undefined) response.writeHead(status, headers).end();
        else sendJson(response, status, body, headers);
      },
      ...(endpoint.keyless ? [shareRefusal] : []),
    );
    if (endpoint.keyless) router.options(endpoint.path, answerPreflight);
  }

  router.use(referenceRouter(endpoints, api.features));
  // PostgreSQL is left out of readiness on purpose: intake goes on without it.
  router.use(monitoringRouter(api.settings, metrics, () => api.dispatcher.assertOpen()));
  router.use(pagesRouter());
  router.use(problemHandler(refuse));
  return router;
}
