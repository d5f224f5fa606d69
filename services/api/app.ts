import express from 'express';
import type { Express, RequestHandler } from 'express';
import { notFound } from '../../shared/input/problem';
import type { Logger } from '../../shared/logs/logger';
import { problemHandler } from './http/replies';

/** An application of the router, with problem+json for whatever it does not answer. */
export function createApp(log: Logger, router: RequestHandler): Express {
  const app = express();
  app.disable('x-powered-by');
  app.use(router);
  app.use(() => {
    throw notFound('route');
  });
  app.use(problemHandler(log));
  return app;
}
