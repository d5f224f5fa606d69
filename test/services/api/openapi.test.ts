import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import addFormats from 'ajv-formats';
import Ajv from 'ajv/dist/2020';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { defineOperation } from '../../../shared/engine/operations/operation';
import { refusal, succeed } from '../../../shared/engine/operations/outcome';
import { ADMIN_KEY, API_KEY } from '../../support/caller';
import { Command, ROOT } from '../../support/command';
import { MailServer } from '../../support/providers';
import { Stack } from '../../support/stack';
import { tally, until } from '../../support/until';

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
  {
    ...own('seat.swap', z.object({ sku: z.string() })),
    result: z.object({ row: z.int().describe('From | the front.') }).meta({ title: 'Item' }),
    refusals: [refusal(['closed'], { until: z.string().optional() })],
  },
  own('dated', z.object({ on: z.coerce.date().transform((date) => date.toISOString()) })),
  own('old', z3.object({ a: z3.string() })),
  own('broken', z.object({}), () => Promise.reject(new Error('A defect'))),
];

const stack = new Stack();
const ajv = addFormats(new Ajv({ allowUnionTypes: true }));
const WAIT = { prefer: 'wait=30' };
const READER_KEY = 'reader-key-0123456789';
const NO_WAIT = { prefer: null };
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
  await stack.open({ ...mail.env, KEYLANE_NAMED_KEYS: `reader:events:${READER_KEY}` });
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

/** The routes whose examples have been run, with success. */
const tried = new Set();

function examplesOf({ parameters = [] }, where) {
  const given = parameters.filter((each) => each.in === where && each.example !== undefined);
  return Object.fromEntries(given.map(({ name, example }) => [name, example]));
}

/**
 * Sends a route's example, and holds both it and the reply to what the document says. `id` takes the
 * place of the example's id, and `code` of its code. With a `body` or `query` it is no example.
 */
async function call(route, { status = 200, headers, id, code, ...own } = {}) {
  const [method, template] = route.split(' ');
  const described = resolved.paths[template][method.toLowerCase()];
  const sent = described.requestBody?.content['application/json'];
  const body = own.body ?? (sent && { ...sent.example, ...(code && { code }) });
  if (sent && !own.body) expect([route, sent.example]).toEqual([route, expect.any(Object)]);
  const params = examplesOf(described, 'path');
  const query = new URLSearchParams(own.query ?? examplesOf(described, 'query'));
  const target = `${template.replace(/{(\w+)}/g, (_all, name) => params[name])}?${query}`;
  const reply = await api.send(method, id ? target.replace(/[\da-f-]{36}/, id) : target, body, {
    prefer: examplesOf(described, 'header').Prefer ?? null,
    ...headers,
  });
  expect([route, reply.status, reply.body]).toMatchObject([route, status, expect.anything()]);
  const response = described.responses[status];
  for (const [name, { required = status >= 400 }] of Object.entries(response.headers ?? {})) {
    if (required) expect(reply.headers).toHaveProperty([name.toLowerCase()]);
  }
  if (reply.headers['keylane-repeat']) expect(response.headers).toHaveProperty('Keylane-Repeat');
  const type = reply.headers['content-type']?.split(';')[0];
  const types = Object.keys(response.content ?? {}).filter((each) => each !== 'text/event-stream');
  expect(types).toEqual(type ? [type] : []);
  if (type) expect(faultsOf(closed(response.content[type].schema), reply.body)).toEqual([]);
  if (status >= 400) expect(response.description).toContain(`\`${reply.body.code}\``);
  if (body && (status < 300 || status === 400)) {
    expect([route, ajv.validate(sent.schema, body)]).toEqual([route, status < 300]);
  }
  if (status < 300 && !own.body && !own.query && !reply.body.reason) tried.add(route);
  return reply.body;
}

const routes = () =>
  Object.entries(document.paths).flatMap(([template, methods]) =>
    Object.entries(methods).map(([method, described]) => ({
      route: `${method.toUpperCase()} ${template}`,
      ...described,
    })),
  );

const builtIn = () => routes().filter(({ tags }) => tags[0] !== 'operations');

test('the document is valid OpenAPI 3.1, with a unique id for each route', async () => {
  expect(resolved.paths['/v1/items'].get.responses[400]).toHaveProperty('content');
  await expect(validated({ ...document, info: {} })).rejects.toThrow(/title/);
  expect(document).toMatchObject({ openapi: '3.1.0', servers: [{ url: '/' }] });
  expect(new Set(routes().map(({ operationId }) => operationId)).size).toBe(routes().length);
  const headings = new Set(routes().map(({ tags }) => tags[0]));
  expect([...headings].filter((each) => /job|schedule/.test(each))).toEqual(['jobs']);
  expect(Object.keys(document.paths).filter((each) => each.startsWith('/v1/dev'))).toEqual([]);
  expect(document.paths['/v1/items'].get.parameters[0]).toEqual({
    name: 'limit',
    in: 'query',
    description: expect.any(String),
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

test("a job route tells of its result and its reasons, and lends no meaning to a user's words", () => {
  const { description } = document.paths['/v1/purchases'].post;
  expect(description).toMatch(/^\| `expiresAt\?` \| \w/m);
  expect(description).toMatch(/^\| `sold_out` \| None is left\. \| .*`held`/m);
  const unexplained = builtIn().filter((each) =>
    /^\| `\S+` \| {2}\|/m.test(each.description ?? ''),
  );
  expect(unexplained.map((each) => each.description)).toEqual([]);

  const swap = document.paths['/v1/operations/seat.swap'].post;
  expect(swap.description).toContain('| `row` | From \\| the front. |');
  expect(swap.description).toContain('| `closed` |  | `until?` |');
  const { sku } = swap.requestBody.content['application/json'].schema.properties;
  expect(sku).toEqual({ type: 'string' });
  expect(document.components.schemas.Item.properties).not.toHaveProperty('row');
});

test('every field and parameter is described', () => {
  const bare = new Set();
  const search = (where, root) =>
    JSON.stringify(root, (_name, node) => {
      const fields = node?.in ? [[node.name, node]] : Object.entries(node?.properties ?? {});
      for (const [name, field] of fields) if (!field.description) bare.add(`${where}: ${name}`);
      return node;
    });
  for (const described of builtIn()) search(described.route, described);
  for (const [name, schema] of Object.entries(document.components.schemas)) {
    if (!operations.some((own) => name.startsWith(`${own.name}.`))) search(name, schema);
  }
  expect([...bare]).toEqual([]);
});

/** Goes through what the examples leave out, so that those answers and events are checked too. */
async function holdConcert() {
  const sku = 'sneaker';
  const opensAt = '2999-01-01T00:00:00Z';
  const variants = [
    { name: 'stalls', rows: [{ name: 'A', seats: 4 }] },
    { name: 'floor', stock: 9 },
  ];
  const presale = { coupon: 'FANS', opensAt: '2998-01-01T00:00:00Z' };
  await call('POST /v1/items', { body: { sku, variants, capacity: 4, opensAt, presale } });
  const wish = { variants: ['stalls', 'floor'], quantity: 2, minQuantity: 2, holdSeconds: 60 };
  for (const userId of ['a', 'b', 'c'])
    await api.run(`/v1/items/${sku}/waitlist`, { ...wish, userId });
  await call('GET /v1/items/{sku}/draws/{number}/entries', { status: 409 });
  await api.run(`/v1/items/${sku}`, { opensAt: null }, {}, 'PATCH');
  await api.run(`/v1/items/${sku}/waitlist/clear`);
  const [{ orderId: id, seats }] = (await api.get(`/v1/items/${sku}/waitlist?status=offered`)).data;
  await call('POST /v1/orders/{orderId}/confirm', { id });
  const line = { sku, variant: 'stalls', seats: [seats[0]] };
  await call('POST /v1/purchases', { body: { ...line, userId: 'd' } });
  await call('POST /v1/orders/{orderId}/returns', {
    id,
    body: { lines: [{ ...line, restock: true }] },
  });
  await call('POST /v1/purchases', { body: { ...line, userId: 'd' } });
  await call('POST /v1/orders/{orderId}/cancel', { id, body: { restock: false } });
  await api.run(`/v1/items/${sku}/adjustments`, { variant: 'stalls', delta: 1, seats: [seats[1]] });
}

test("every route's example succeeds, and is answered as described", async () => {
  const calls = async (options, ...list) => {
    for (const route of list) await call(route, options);
  };
  await call('POST /v1/items');
  await call('POST /v1/items', { body: { sku: 'shirt', variants: [{ name: 'S', stock: 1 }] } });
  await calls({}, 'PATCH /v1/items/{sku}', 'POST /v1/items/{sku}/adjustments');
  await calls({}, 'POST /v1/items/{sku}/variants', 'PUT /v1/items/{sku}/stock');
  const job = await call('POST /v1/purchases');
  await call('POST /v1/purchases', { body: { sku: 'poster', userId: 7, quantity: 99 } });
  for (const verb of ['extend', 'confirm', 'returns'])
    await call(`POST /v1/orders/{orderId}/${verb}`, { id: job.result.orderId });
  const { orderId } = (await call('POST /v1/checkouts')).result;
  await calls({ id: orderId }, 'POST /v1/orders/{orderId}/cancel', 'GET /v1/orders/{orderId}');
  expect(tally((await call('POST /v1/jobs')).data)).toEqual({ succeeded: 2 });
  expect((await call('POST /v1/jobs')).data[0].repeat).toBe(true);
  await call('POST /v1/jobs', { body: { jobs: [{ type: 'unknown', input: {} }] } });

  await calls({}, 'POST /v1/items/{sku}/waitlist', 'GET /v1/items/{sku}/waitlist/{userId}');
  await call('GET /v1/items/{sku}/waitlist', { query: { status: 'offered' } });
  const { url } = await call('POST /v1/watches');
  await call('GET /v1/watches/{token}', { id: url.split('/').at(-1) });
  await call('POST /v1/past-orders');
  await holdConcert();
  await calls(
    {},
    'DELETE /v1/items/{sku}/waitlist/{userId}',
    'POST /v1/items/{sku}/waitlist/clear',
  );

  await calls({}, 'POST /v1/carts/{userId}/items', 'PUT /v1/carts/{userId}/items/{sku}');
  const keyed = { headers: { 'idempotency-key': 'add' } };
  await calls(keyed, 'POST /v1/carts/{userId}/items', 'POST /v1/carts/{userId}/items');
  await call('GET /v1/carts/{userId}');
  await call('POST /v1/checkouts', { body: { userId: 'ada' } });
  await calls(
    { status: 204 },
    'DELETE /v1/carts/{userId}/items/{sku}',
    'DELETE /v1/carts/{userId}',
  );

  await calls({}, 'POST /v1/coupons', 'PATCH /v1/coupons/{code}');
  await calls({}, 'POST /v1/coupons/{code}/claims', 'POST /v1/coupons/{code}/redemptions');

  const to = 'ada@example.com';
  mail.refusals.set(to, () => [550, 'No such user']);
  const sent = await call('POST /v1/verifications');
  const delivery = await until(
    async () => (await api.get('/v1/deliveries?status=failed')).data[0] ?? false,
  );
  mail.refusals.clear();
  await calls({ id: delivery.id }, 'GET /v1/deliveries/{id}', 'POST /v1/deliveries/{id}/resend');
  await call('POST /v1/deliveries/resend');
  const passed = await call('POST /v1/verifications/check', { code: await mail.code(to) });
  await call('POST /v1/verifications/{id}/consume', { id: passed.result.verificationId });
  await call('GET /v1/verifications/{id}', { id: sent.result.verificationId });
  await calls(
    {},
    'POST /v1/contacts/lift-limits',
    'POST /v1/contacts/release',
    'POST /v1/contacts',
  );

  await call('POST /v1/operations/seat.book', { body: { seat: 'A1', n: 1 } });
  const failed = await call('POST /v1/operations/broken', { body: {} });
  await call('GET /v1/jobs', { query: { status: 'failed' } });
  await calls({ id: failed.id }, 'POST /v1/jobs/{id}/resubmit', 'GET /v1/jobs/{id}/details');
  await calls({ id: job.id }, 'GET /v1/jobs/{id}', 'GET /v1/jobs');
  const reader = { authorization: `Bearer ${READER_KEY}` };
  for (const { id } of [job, failed])
    expect(await call('GET /v1/jobs/{id}', { id, headers: reader })).toHaveProperty('withheld');
  await call('POST /v1/lanes/pause');
  const accept = (headers?) =>
    call('POST /v1/purchases', { headers: { ...NO_WAIT, ...headers }, status: 202 });
  await call('POST /v1/jobs/{id}/fail', { id: (await accept()).id, headers: NO_WAIT });
  const scheduled = await accept({ 'keylane-run-at': new Date(Date.now() + 1e6).toISOString() });
  await call('GET /v1/jobs', { query: { status: 'scheduled' } });
  await call('POST /v1/jobs/{id}/cancel', { id: scheduled.id });
  await calls({}, 'POST /v1/jobs/resubmit', 'POST /v1/jobs/cancel');
  await calls({}, 'POST /v1/lanes/{lane}/pause', 'POST /v1/lanes/{lane}/resume');
  await call('POST /v1/lanes/resume');
  await stack.sql(`insert into keylane.webhooks (name, target, position) values ('erp', 'x', 0)`);
  await call('POST /v1/webhooks/{name}/replay');
  await call('GET /v1/webhooks');
  await call('DELETE /v1/webhooks/{name}', { status: 204 });
  const erasure = await call('POST /v1/erasures', { headers: NO_WAIT });
  await call('GET /v1/erasures/{id}', { id: erasure.id, headers: NO_WAIT });

  const untried = () => builtIn().flatMap(({ route }) => (tried.has(route) ? [] : route));
  await calls({}, ...untried().filter((route) => route.startsWith('GET')));
  expect(untried()).toEqual([]);
});

test('each event is as the webhook of its type describes it, and fits no other', async () => {
  const { data: events } = await api.get('/v1/events?limit=1000');
  const bodyOf = (type) =>
    resolved.webhooks[type].post.requestBody.content['application/json'].schema;
  const types = new Set(events.map(({ type }) => type));
  expect(types.size).toBeGreaterThan(22);
  for (const type of types) {
    const fits = ajv.compile(closed(bodyOf(type)));
    for (const event of events.filter((each) => each.type === type)) {
      expect([event, fits(event) ? [] : fits.errors]).toEqual([event, []]);
    }
  }
  const fitsLog = ajv.compile(resolved.components.schemas.Event);
  const [created] = events;
  expect(fitsLog({ ...created, data: { sku: 'poster' } })).toBe(false);
  expect(fitsLog({ ...created, type: 'seat.booked', data: { seat: 'A1' } })).toBe(true);
  expect(fitsLog({ ...created, data: null, error: 'Too large' })).toBe(true);
  expect(resolved.webhooks['order.held'].post.parameters.map(({ name }) => name)).toContain(
    'webhook-signature',
  );
});

test('a generated client has typed results and reasons', async () => {
  const folder = path.join(stack.folder, 'generated');
  fs.mkdirSync(folder);
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(folder, 'node_modules'));
  fs.writeFileSync(path.join(folder, 'openapi.json'), JSON.stringify(document));
  fs.copyFileSync(path.join(__dirname, 'generated-client.ts'), path.join(folder, 'main.ts'));
  const run = (...words) =>
    stack.adopt(new Command([process.execPath, ...words], { cwd: folder })).succeeded();
  await run('node_modules/.bin/openapi-typescript', 'openapi.json', '--output', 'keylane.ts');
  await run('node_modules/.bin/tsc', '--strict', '--skipLibCheck', '--module', 'node20', 'main.ts');
  const program = `require('./main').sell('${api.url}', '${ADMIN_KEY}').then(console.log)`;
  expect(await run('-e', program)).toMatch(/^order [\da-f-]{36}; sold out, 1 held\n/);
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
  await call('GET /v1/orders/{orderId}', { status: 404 });
  await call('POST /v1/jobs/{id}/resubmit', { id, status: 409 });
});

test('each route asks for the key that the document names', async () => {
  for (const { route, security = document.security, 'x-scope': scope = '' } of routes()) {
    const [method, template] = route.split(' ');
    const statusWith = async (authorization) =>
      (await api.send(method, template.replace(/[{}]/g, ''), undefined, { authorization })).status;
    expect({
      route,
      needsKey: (await statusWith(null)) === 401,
      needsAdmin: (await statusWith(`Bearer ${API_KEY}`)) === 403,
    }).toEqual({ route, needsKey: security.length > 0, needsAdmin: scope.endsWith('.admin') });
  }
});

test.each(['Keylane-Run-At', 'Keylane-Expires-At'])(
  'a change that cannot honour %s refuses it, and does not act now',
  async (name) => {
    const others = routes().filter(
      ({ route, parameters }) =>
        !route.startsWith('GET') && !JSON.stringify(parameters).includes(name),
    );
    expect(others.map(({ route }) => route)).toContain('POST /v1/erasures');
    for (const { route } of others) {
      const [method, template] = route.split(' ');
      const headers = { [name]: '2999-01-01T00:00:00Z' };
      const { body } = await api.send(method, template.replace(/[{}]/g, ''), undefined, headers);
      expect([route, body.field]).toEqual([route, name]);
    }
  },
);
