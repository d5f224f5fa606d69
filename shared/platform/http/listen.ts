import { once } from 'node:events';
import type { RequestListener, ServerOptions } from 'node:http';
import { createServer, IncomingMessage, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describeError } from '../logs/logger';
import type { Stoppable } from '../pacing/repeat';
import { SetupError } from '../settings/variables';

/** The queue of new connections is long, because everyone connects at once when a sale opens. */
const ACCEPT_BACKLOG = 16_384;
const REQUEST_TIMEOUT_MS = 30_000;
/** Node.js looks for late requests only this often. Its default of 30 s could double the limit. */
const TIMEOUT_CHECK_MS = 1000;
/**
 * This is above the 60 s of common load balancers, so that the load balancer closes an idle
 * connection first.
 */
const KEEP_ALIVE_MS = 65_000;
const DRAIN_LIMIT_MS = 5000;

interface ListenOptions {
  host: string;
  port: number;
  /** How long a caller may take to send a whole request. */
  requestTimeoutMs?: number;
}

export interface Listener extends Stoppable {
  url: string;
}

/**
 * Express changes the prototype of every request and response, which costs more than all the rest
 * of a request. These classes create the objects with that prototype, so no change is needed.
 */
function messageClasses(app: RequestListener): ServerOptions {
  if (!('request' in app && 'response' in app)) return {};
  class Request extends IncomingMessage {}
  class Response<Source extends IncomingMessage> extends ServerResponse<Source> {}
  app.request = Object.setPrototypeOf(Request.prototype, app.request as object);
  app.response = Object.setPrototypeOf(Response.prototype, app.response as object);
  return { IncomingMessage: Request, ServerResponse: Response };
}

/** `stop` lets requests in flight finish, for a few seconds at most. */
export async function listen(
  app: RequestListener,
  { host, port, requestTimeoutMs = REQUEST_TIMEOUT_MS }: ListenOptions,
): Promise<Listener> {
  let stopping = false;
  const timeouts = {
    requestTimeout: requestTimeoutMs,
    connectionsCheckingInterval: TIMEOUT_CHECK_MS,
    keepAliveTimeout: KEEP_ALIVE_MS,
  };
  const server = createServer({ ...timeouts, ...messageClasses(app) }, (request, response) => {
    if (stopping) response.setHeader('Connection', 'close');
    app(request, response);
  });
  await once(server.listen({ host, port, backlog: ACCEPT_BACKLOG }), 'listening').catch((error) => {
    const why = describeError(error);
    throw new SetupError(`Cannot listen on ${host}:${port} (${why}). Choose another HOST or PORT.`);
  });
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async stop() {
      stopping = true;
      const closingIdle = setInterval(() => server.closeIdleConnections(), 100);
      const limit = setTimeout(() => server.closeAllConnections(), DRAIN_LIMIT_MS);
      await new Promise((resolve) => server.close(resolve));
      clearInterval(closingIdle);
      clearTimeout(limit);
    },
  };
}
