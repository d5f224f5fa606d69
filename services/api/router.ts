import { Router } from 'express';
import type { NextFunction, Request, Response } from 'express';
import { authorizer } from './http/auth';
import { readJson } from './http/body';
import type { ApiContext } from './http/endpoint';
import { problemHandler, sendJson } from './http/replies';
import { allEndpoints } from './routes';

/** Every route of the API. Requests for other paths pass through untouched. */
export function createRouter(api: ApiContext): Router {
  const router = Router({ caseSensitive: true });
  const authorize = authorizer(api.settings);

  for (const endpoint of allEndpoints(api, authorize)) {
    router[endpoint.method](
      endpoint.path,
      // Before the body is read, so that a stranger costs no parsing.
      (request: Request, response: Response, next: NextFunction) => {
        authorize(request, endpoint.admin ? 'admin' : 'caller');
        readJson(request, response, next);
      },
      async (request: Request, response: Response) => {
        const { status, body, headers } = await endpoint.answer(request);
        if (body === undefined) response.writeHead(status, headers).end();
        else sendJson(response, status, body, headers);
      },
    );
  }

  router.get('/healthz', (_request, response) => sendJson(response, 200, { status: 'alive' }));
  // PostgreSQL is left out on purpose: intake goes on without it.
  router.get('/readyz', async (_request, response) => {
    await api.dispatcher.assertOpen();
    sendJson(response, 200, { status: 'ready' });
  });
  router.use(problemHandler(api.log));
  return router;
}
