import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { isOpenToEveryKey, scopesFor } from '../../../shared/engine/endpoints/scopes';
import { finalJobView, jobView } from '../../../shared/engine/jobs/job';
import { problemView } from '../../../shared/platform/input/problem';
import type { Example } from './examples';
import { exampleOf } from './examples';
import { headerParameter, JOB_REPLY_HEADERS, REPEAT_REPLY_HEADER } from './headers';
import { outcomeTables, withTitles } from './outcomes';
import { ROUTE_PROBLEMS } from './problems';
import type { JsonSchema, Schemas } from './schemas';

const PATH_PARAMETER = /:(\w+)/g;

/** Areas that are listed under another's heading. */
const HEADINGS: Record<string, string[]> = {
  orders: ['purchases', 'checkouts', 'latest-orders', 'past-orders'],
  items: ['waitlist-entries', 'selling-items', 'queued-changes'],
  coupons: ['claims'],
  verifications: ['contacts'],
  jobs: [
    'failed-jobs',
    'scheduled-jobs',
    'stuck-jobs',
    'job-counts',
    'schedules',
    'tasks',
    'groups',
  ],
  lanes: ['parked'],
  admin: ['overview', 'search', 'admin-changes', 'erasures'],
};

function headingOf(area: string): string {
  return Object.keys(HEADINGS).find((heading) => HEADINGS[heading]?.includes(area)) ?? area;
}

export function templateOf({ path }: Endpoint): string {
  return path.replace(PATH_PARAMETER, '{$1}');
}

/** An operation's own name, or else a name like `get-items-by-sku`. */
function idOf({ operation, method, path }: Endpoint): string {
  return operation?.name ?? method + path.slice(3).replaceAll(':', 'by-').replaceAll('/', '-');
}

function parameters(
  where: 'path' | 'query',
  names: string[],
  { properties, required }: JsonSchema,
  example: Example,
): object[] {
  return names.map((name) => {
    const { description, ...schema } = (properties?.[name] ?? {}) as JsonSchema;
    return {
      name,
      in: where,
      description,
      required: where === 'path' || (required?.includes(name) ?? false),
      // A path or a query holds only text, whatever else the same field may be in a body.
      schema: schema.type === undefined || Array.isArray(schema.type) ? { type: 'string' } : schema,
      example: example.parameters?.[name],
    };
  });
}

function requestBody(input: JsonSchema, inPath: string[], { body }: Example): object | undefined {
  const fields = Object.entries(input.properties ?? {}).filter(([name]) => !inPath.includes(name));
  const required = input.required?.filter((name) => !inPath.includes(name));
  if (inPath.length > 0 && fields.length === 0) return undefined;
  const schema = input.properties
    ? { ...input, properties: Object.fromEntries(fields), required }
    : input;
  return {
    required: !input.properties || Boolean(required?.length),
    content: { 'application/json': { schema, example: body } },
  };
}

function json(description: string, schema: JsonSchema): object {
  return { description, content: { 'application/json': { schema } } };
}

function plainSuccess(
  { reply, marksRepeats, headers: honoured }: Endpoint,
  schemas: Schemas,
): object {
  if (!reply) return { 204: { description: 'Done.' } };
  const headers =
    marksRepeats || honoured?.includes('Idempotency-Key') ? REPEAT_REPLY_HEADER : undefined;
  return { 200: { ...json('OK.', schemas.reply(reply)), headers } };
}

function jobSuccesses(final: JsonSchema, schemas: Schemas): object {
  const headers = JOB_REPLY_HEADERS;
  // A repeat of a job that has been decided is final even in a 202.
  const accepted = { anyOf: [schemas.reply(jobView.options[0]), final] };
  return {
    200: { ...json('Decided within `Prefer: wait`, whatever the outcome.', final), headers },
    202: { ...json('Accepted: the job will reach a final status.', accepted), headers },
  };
}

function streamSuccess({ streams, reply }: Endpoint, schemas: Schemas): object {
  if (!streams || !reply) return {};
  const events = { type: 'string', description: 'Each message has the same JSON as its `data`.' };
  const content = {
    'application/json': { schema: schemas.reply(reply) },
    'text/event-stream': { schema: events },
  };
  return { 200: { description: 'JSON, or a stream if `Accept` asks for one.', content } };
}

function problemsOf(route: string, common: (number | string)[], schemas: Schemas): object {
  const content = { 'application/problem+json': { schema: schemas.reply(problemView) } };
  const own = Object.entries(ROUTE_PROBLEMS[route] ?? {});
  return Object.fromEntries<object>([
    ...common.map(
      (status) => [status, { $ref: `#/components/responses/problem-${status}` }] as const,
    ),
    ...own.map(([status, description]) => [status, { description, content }] as const),
  ]);
}

function headersOf({ operation, queuesJob, headers = [] }: Endpoint): string[] {
  if (operation) return ['Idempotency-Key', 'Prefer', 'Keylane-Run-At', 'Keylane-Expires-At'];
  return queuesJob ? ['Prefer'] : headers;
}

/** One route as an OpenAPI operation. */
export function describeRoute(endpoint: Endpoint, schemas: Schemas): object {
  const { operation, admin, method, path, summary } = endpoint;
  const route = `${method.toUpperCase()} ${templateOf(endpoint)}`;
  const area = path.split('/')[2] as string;
  const builtIn = area !== 'operations';
  const operationId = idOf(endpoint);
  const inPath = [...path.matchAll(PATH_PARAMETER)].map(([, name]) => name as string);
  const example = exampleOf(route, inPath);
  const sent = operation?.schema ?? endpoint.body;
  const input = sent && schemas.request(sent, operationId, builtIn);
  const params = endpoint.params ? schemas.request(endpoint.params, operationId) : input;
  const query = endpoint.query ? schemas.query(endpoint.query) : {};
  const body = input && requestBody(input, operation ? inPath : [], example);
  const headers = headersOf(endpoint);
  const isJob = operation ?? endpoint.queuesJob;
  const final = isJob && withTitles(schemas.reply(finalJobView(operation ?? {}), builtIn));
  const problems = [
    ...(endpoint.keyless ? [503, 'default'] : [400, 401, 403, 503, 'default']),
    ...(endpoint.params ? [404] : []),
    ...(body ? [413, 415] : []),
    ...(headers.includes('Idempotency-Key') ? [422] : []),
    ...(operation ? [429] : []),
  ];
  const scope = isOpenToEveryKey(endpoint) ? undefined : scopesFor(endpoint)[0];
  const paragraphs = [
    scope && `Needs ${admin ? 'an admin' : 'an API'} key, or the scope \`${scope}\`.`,
    ...(final ? outcomeTables(final, builtIn, (schema) => schemas.resolve(schema)) : []),
  ];
  return {
    operationId,
    summary,
    description: paragraphs.filter(Boolean).join('\n\n') || undefined,
    tags: [headingOf(area)],
    security: endpoint.keyless ? [] : undefined,
    'x-scope': scope,
    parameters: [
      ...parameters('path', inPath, params ?? {}, example),
      ...parameters('query', Object.keys(query.properties ?? {}), query, example),
      ...headers.map((name) => headerParameter(name, route)),
    ],
    requestBody: body,
    responses: {
      ...(final
        ? jobSuccesses(schemas.add(operationId, 'outcome', final), schemas)
        : plainSuccess(endpoint, schemas)),
      ...streamSuccess(endpoint, schemas),
      ...problemsOf(route, problems, schemas),
    },
  };
}
