import type { Express, RequestHandler } from 'express';
import express from 'express';
import { problemHandler, refuser } from '../../shared/platform/http/replies';
import { notFound } from '../../shared/platform/input/problem';
import type { Logger } from '../../shared/platform/logs/logger';

/** An application of the router, with problem+json for whatever it does not answer. */
export function createApp(log: Logger, router: RequestHandler): Express {
  const app = express();
  app.disable('x-powered-by');
  app.use(router);
  app.use(() => {
    throw notFound('route');
  });
  app.use(problemHandler(refuser(log)));
  return app;
}
