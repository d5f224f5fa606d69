import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import addFormats from 'ajv-formats';
import Ajv from 'ajv/dist/2020';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { defineOperation } from '../../../shared/engine/operations/operation';
import { succeed } from '../../../shared/engine/operations/outcome';
import { API_KEY } from '../../support/caller';
import { MailServer } from '../../support/providers';
import { Stack } from '../../support/stack';
import { until } from '../../support/until';

const own = (name, schema, handle = async () => succeed()) =>
  defineOperation({ name, schema, keys: () => name, handle });
const folder = z.strictObject({
  name: z.string().meta({ id: 'Job' }),
  get children() {
    return z.array(folder).optional();
  },
});
const operations = [
  own('seat.book', z.strictObject({ seat: z.string().describe('Row and number.'), n: z.int() })),
  own('folder.save', folder),
  own('dated', z.object({ on: z.coerce.date().transform((date) => date.toISOString()) })),
  own('old', z3.object({ a: z3.string() })),
  own('broken', z.object({}), () => Promise.reject(new Error('A defect'))),
];

const stack = new Stack();
const ajv = addFormats(new Ajv({ allowUnionTypes: true }));
const WAIT = { prefer: 'wait=30' };
let api;
let mail;
let document;
let resolved;

/** Throws unless the document is valid, and inlines its references. Jest cannot load the parser. */
async function validated(candidate) {
  const program = `require('@apidevtools/swagger-parser')
    .validate(JSON.parse(fs.readFileSync(0, 'utf8')), { dereference: { circular: 'ignore' } })
    .then((api) => console.log(JSON.stringify(api)))`;
  const run = promisify(execFile)(process.execPath, ['-e', program], { maxBuffer: 2 ** 24 });
  run.child.stdin.end(JSON.stringify(candidate));
  return JSON.parse((await run).stdout);
}

afterAll(() => stack.stop());
beforeAll(async () => {
  mail = stack.adopt(await new MailServer().start());
  await stack.open(mail.env);
  await stack.worker({ operations });
  api = await stack.api({ operations });
  document = (await api.send('GET', '/openapi.json', undefined, { authorization: null })).body;
  resolved = await validated(document);
});

/** The document lets replies gain fields; here an undocumented field is a fault. */
const closed = (schema) =>
  JSON.parse(JSON.stringify(schema), (_name, node) =>
    node?.type === 'object' ? { additionalProperties: false, ...node } : node,
  );

function faultsOf(schema, value) {
  return ajv.validate(schema, value) ? [] : ajv.errors;
}

const called = new Set();

/** Sends a request, and holds both it and its reply to what the document says of the route. */
async function call(route, { status = 200, body, headers = WAIT, query = '', ...params } = {}) {
  const [method, template] = route.split(' ');
  const described = resolved.paths[template][method.toLowerCase()];
  const path = template.replace(/{(\w+)}/g, (_all, name) => params[name]);
  const reply = await api.send(method, path + query, body, headers);
  expect([route, reply.status]).toEqual([route, status]);
  const response = described.responses[status === 409 ? 'default' : status];
  for (const name of Object.keys(response.headers ?? {})) {
    expect(reply.headers).toHaveProperty([name.toLowerCase()]);
  }
  const type = reply.headers['content-type']?.split(';')[0];
  expect(Object.keys(response.content ?? {})).toEqual(type ? [type] : []);
  if (type) expect(faultsOf(closed(response.content[type].schema), reply.body)).toEqual([]);
  if (body && (status < 300 || status === 400)) {
    const sent = described.requestBody.content['application/json'].schema;
    expect([route, ajv.validate(sent, body)]).toEqual([route, status < 300]);
  }
  if (status < 300) called.add(route);
  return reply.body;
}

const routes = () =>
  Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, described]) => ({
      route: `${method.toUpperCase()} ${path}`,
      ...described,
    })),
  );

test('the document is valid OpenAPI 3.1, with a unique id for each route', async () => {
  expect(resolved.paths['/v1/items'].get.responses[400]).toHaveProperty('content');
  await expect(validated({ ...document, info: {} })).rejects.toThrow(/title/);
  expect(document).toMatchObject({ openapi: '3.1.0', servers: [{ url: '/' }] });
  expect(new Set(routes().map(({ operationId }) => operationId)).size).toBe(routes().length);
  expect(Object.keys(document.paths).filter((path) => path.startsWith('/v1/dev'))).toEqual([]);
  expect(document.paths['/v1/items'].get.parameters[0]).toEqual({
    name: 'limit',
    in: 'query',
    required: false,
    schema: { type: 'integer', minimum: 1, maximum: 1000, default: 100 },
  });
});

test('own operations are described by their own schemas, recursive ones too', () => {
  const bodyOf = (name) =>
    document.paths[`/v1/operations/${name}`].post.requestBody.content['application/json'].schema;
  expect(bodyOf('seat.book')).toMatchObject({
    properties: { seat: { type: 'string', description: 'Row and number.' } },
    required: ['seat', 'n'],
  });
  const { schemas } = document.components;
  const fits = (value) =>
    new Ajv({ strict: false }).validate(
      { ...bodyOf('folder.save'), components: { schemas } },
      value,
    );
  expect(fits({ name: 'a', children: [{ name: 'b', children: [{ name: 'c' }] }] })).toBe(true);
  expect(fits({ name: 'a', children: [{ name: 'b', children: [{ name: 3 }] }] })).toBe(false);
  expect(schemas.Job.oneOf).toHaveLength(4);
});

test('every route answers as it is described', async () => {
  const sku = 'shoe';
  const userId = 'ada';
  const closesAt = '2999-01-01T09:00:00+09:00';
  await call('POST /v1/items', { body: { sku, stock: 9, closesAt } });
  await call('POST /v1/items', { body: { sku: 'hat', variants: [{ name: 'S', stock: 1 }] } });
  await call('PATCH /v1/items/{sku}', { sku, body: { perUserLimit: 5, opensAt: null } });
  await call('POST /v1/items/{sku}/adjustments', { sku, body: { delta: 1 } });
  await call('POST /v1/items/{sku}/variants', { sku: 'hat', body: { name: 'M', stock: 1 } });
  await call('PUT /v1/items/{sku}/stock', {
    sku,
    body: { unsold: 9, countedAt: new Date().toISOString() },
  });
  const hold = { sku, userId, holdSeconds: 600, metadata: { ref: 1 } };
  const job = await call('POST /v1/purchases', { body: hold });
  await call('POST /v1/purchases', { body: { sku, userId: 7, quantity: 99 } });
  const { orderId } = job.result;
  await call('GET /v1/orders/{orderId}', { orderId });
  await call('POST /v1/orders/{orderId}/extend', { orderId, body: { holdSeconds: 900 } });
  await call('POST /v1/orders/{orderId}/confirm', { orderId });
  await call('POST /v1/orders/{orderId}/returns', {
    orderId,
    body: { lines: [{ sku, quantity: 1 }] },
  });
  await call('POST /v1/orders/{orderId}/cancel', { orderId });
  await call('POST /v1/carts/{userId}/items', { userId, body: { sku: 'hat', variant: 'S' } });
  await call('PUT /v1/carts/{userId}/items/{sku}', { userId, sku, body: { quantity: 2 } });
  await call('GET /v1/carts/{userId}', { userId });
  await call('POST /v1/checkouts', { body: { userId } });
  await call('DELETE /v1/carts/{userId}/items/{sku}', { userId, sku, status: 204 });
  await call('DELETE /v1/carts/{userId}', { userId, status: 204 });
  await call('GET /v1/items/{sku}', { sku });
  await call('GET /v1/items', { query: '?limit=1' });
  await call('GET /v1/orders');

  const code = 'TEN';
  await call('POST /v1/coupons', { body: { code, quantity: 2 } });
  await call('POST /v1/coupons/{code}/claims', { code, body: { userId } });
  await call('POST /v1/coupons/{code}/redemptions', { code, body: { userId } });
  await call('PATCH /v1/coupons/{code}', { code, body: { disabled: true } });
  await call('GET /v1/coupons');
  await call('GET /v1/coupons/{code}', { code });
  await call('GET /v1/coupons/{code}/claims', { code });

  const recipient = { channel: 'email', to: 'ada@example.com' };
  mail.refusals.set(recipient.to, () => [550, 'No such user']);
  const sent = await call('POST /v1/verifications', { body: recipient });
  await until(async () => (await api.get('/v1/deliveries?status=failed')).data.length > 0);
  mail.refusals.clear();
  await call('POST /v1/deliveries/{id}/resend', {
    id: (await call('GET /v1/deliveries')).data[0].id,
  });
  const typed = { ...recipient, code: await mail.code(recipient.to) };
  const passed = await call('POST /v1/verifications/check', { body: typed });
  await call('POST /v1/verifications/{id}/consume', { id: passed.result.verificationId });
  await call('GET /v1/verifications/{id}', { id: sent.result.verificationId });
  await call('GET /v1/verifications', { query: `?to=${recipient.to}` });
  await call('POST /v1/contacts/lift-limits', { body: recipient });
  await call('POST /v1/contacts/release', { body: recipient });
  await call('POST /v1/contacts', { body: recipient });

  await call('POST /v1/operations/seat.book', { body: { seat: 'A1', n: 1 } });
  await call('POST /v1/jobs', {
    body: { jobs: ['purchase', 'unknown'].map((type) => ({ type, input: hold })) },
  });
  const failed = await call('POST /v1/operations/broken', { body: {} });
  await call('GET /v1/jobs', { query: '?status=failed' });
  await call('POST /v1/jobs/{id}/resubmit', { id: failed.id });
  await call('POST /v1/lanes/pause');
  const { id } = await call('POST /v1/purchases', { body: hold, headers: {}, status: 202 });
  await call('GET /v1/jobs/{id}', { id, headers: {} });
  await call('GET /v1/jobs', { query: `?ids=${id},${job.id}` });
  await call('POST /v1/jobs/{id}/fail', { id, headers: {} });
  await call('POST /v1/lanes/{lane}/pause', { lane: 'sales-0' });
  await call('POST /v1/lanes/{lane}/resume', { lane: 'sales-0' });
  await call('POST /v1/lanes/resume');
  await stack.sql(`insert into keylane.webhooks (name, target, position) values ('erp', 'x', 0)`);
  await call('POST /v1/webhooks/{name}/replay', { name: 'erp', body: { after: '0' } });
  const erasure = await call('POST /v1/erasures', { body: { userId: 'nobody' }, headers: {} });
  await call('GET /v1/erasures/{id}', { id: erasure.id, headers: {} });
  for (const list of ['events', 'webhooks', 'admin-changes']) await call(`GET /v1/${list}`);
  for (const path of ['/v1/lanes', '/v1/parked', '/v1/overview', '/healthz', '/readyz'])
    await call(`GET ${path}`);

  const uncalled = routes().filter(({ route }) => !called.has(route));
  expect(uncalled.filter(({ tags }) => tags[0] !== 'operations').map(({ route }) => route)).toEqual(
    [],
  );
});

test('problems are as described', async () => {
  const buy = (options) =>
    call('POST /v1/purchases', { body: { sku: 'a', userId: 1 }, ...options });
  await buy({ status: 400, body: { sku: 'a', userId: 1, quantity: 0 } });
  await buy({ status: 400, body: { sku: 'a', userId: 1, quantiy: 2 } });
  await buy({ status: 400, body: { sku: 'a' } });
  await buy({ status: 413, body: { sku: 'a'.repeat(300_000) } });
  await buy({ status: 415, headers: { 'content-type': 'text/plain' } });
  const headers = { ...WAIT, 'idempotency-key': 'once' };
  const { id } = await buy({ headers });
  await buy({ status: 422, headers, body: { sku: 'b', userId: 1 } });
  await call('GET /v1/items/{sku}', { sku: 'none', status: 404 });
  await call('POST /v1/jobs/{id}/resubmit', { id, status: 409 });
});

test('each route asks for the key that the document names', async () => {
  for (const { route, security = document.security } of routes()) {
    const [method, path] = route.split(' ');
    const statusWith = async (authorization) =>
      (await api.send(method, path.replace(/[{}]/g, ''), undefined, { authorization })).status;
    expect({
      route,
      needsKey: (await statusWith(null)) === 401,
      needsAdmin: (await statusWith(`Bearer ${API_KEY}`)) === 403,
    }).toEqual({ route, needsKey: security.length > 0, needsAdmin: security.length === 1 });
  }
});
