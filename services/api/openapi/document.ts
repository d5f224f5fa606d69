import { z } from 'zod';
import type { Feature } from '../../../shared/engine/deployment/feature';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { problemView } from '../../../shared/platform/input/problem';
import { describeEvents } from './events';
import { HEADERS } from './headers';
import { COMMON_PROBLEMS } from './problems';
import { describeRoute, templateOf } from './route';
import { Schemas } from './schemas';

const DESCRIPTION =
  'Keylane puts contended writes in line by key and decides each exactly once, in order. ' +
  'A route that queues a job answers 202 at once: poll the `Location`, or send ' +
  '`Prefer: wait=5` to get the outcome in the same call. A refusal such as `sold_out` is a ' +
  '`rejected` job, not an HTTP error. Where an example has an id, put in one from an earlier answer.';

const KEYS =
  'An admin key opens every route, and an API key those that are not for admins. ' +
  'A named key opens the routes of its scopes: see the `x-scope` of each.';

function mapValues<T>(
  table: Record<string, T>,
  map: (value: T, name: string) => [string, object],
): object {
  return Object.fromEntries(Object.entries(table).map(([name, value]) => map(value, name)));
}

function healthPaths(schemas: Schemas): Record<string, object> {
  const probe = (status: string, summary: string, others = {}): object => {
    const schema = schemas.reply(
      z.object({ status: z.literal(status).describe('Always this word.') }),
    );
    const ok = { description: 'OK.', content: { 'application/json': { schema } } };
    const responses = { 200: ok, ...others };
    return {
      get: { operationId: `is-${status}`, summary, tags: ['health'], security: [], responses },
    };
  };
  return {
    '/healthz': probe('alive', 'Whether the process is alive'),
    '/readyz': probe('ready', 'Whether it can accept jobs', {
      503: { $ref: '#/components/responses/problem-503' },
    }),
  };
}

/** The OpenAPI 3.1 document, from the very schemas that validate requests. */
export function describeApi(endpoints: Endpoint[], features: readonly Feature[]): object {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- outside the compiled tree
  const { version } = require('keylane/package.json') as { version: string };
  const schemas = new Schemas();
  const paths: Record<string, Record<string, object>> = {};
  for (const endpoint of endpoints) {
    (paths[templateOf(endpoint)] ??= {})[endpoint.method] = describeRoute(endpoint, schemas);
  }
  const content = { 'application/problem+json': { schema: schemas.reply(problemView) } };
  const retry = { 'Retry-After': { description: 'In seconds.', schema: { type: 'integer' } } };

  return {
    openapi: '3.1.0',
    info: { title: 'Keylane', version, description: DESCRIPTION },
    security: [{ apiKey: [] }],
    paths: { ...paths, ...healthPaths(schemas) },
    webhooks: describeEvents(features, schemas),
    components: {
      schemas: schemas.named,
      responses: mapValues(COMMON_PROBLEMS, (description, status) => [
        `problem-${status}`,
        { description, content, headers: ['429', '503'].includes(status) ? retry : undefined },
      ]),
      parameters: mapValues(HEADERS, (header, name) => [name, { name, in: 'header', ...header }]),
      // One scheme for every key, since a viewer sends only the key of a route's own scheme.
      securitySchemes: { apiKey: { type: 'http', scheme: 'bearer', description: KEYS } },
    },
  };
}
