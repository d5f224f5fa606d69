import { SESSION_SECONDS } from '../../../../services/api/console/session';
import { ADMIN_KEY, API_KEY } from '../../../support/caller';
import { proxied } from '../../../support/proxied';
import { sharedStack } from '../../../support/stack';

const ADA = 'ada-admin-key-0123456789';
const t = sharedStack({ env: { KEYLANE_NAMED_KEYS: `ada:admin:${ADA}` } });

const open = (api, key, headers = {}) =>
  api.send('POST', '/v1/session', undefined, {
    authorization: `Bearer ${key}`,
    'keylane-console': '1',
    ...headers,
  });

const signIn = async (api, key = ADA) =>
  (await open(api, key)).headers['set-cookie'][0].split(';')[0];

const send = (api, cookie, method = 'GET', path = '/v1/session', headers = {}) =>
  api.send(method, path, undefined, {
    authorization: null,
    'keylane-console': '1',
    cookie,
    ...headers,
  });

const statusOf = async (...call) => (await send(...call)).status;

afterEach(() => jest.restoreAllMocks());

test('only an admin key opens a session, whose cookie scripts cannot read', async () => {
  expect((await open(t.api, 'not-a-key-of-this-deployment')).status).toBe(401);
  expect((await open(t.api, API_KEY)).status).toBe(403);
  const [cookie] = (await open(t.api, ADA)).headers['set-cookie'];
  expect(cookie).toMatch(/^keylane_session=[^;]+; Max-Age=43200; HttpOnly; SameSite=Strict$/);
  expect(cookie).not.toContain(ADA);
  const overTls = await open(t.api, ADA, { origin: 'https://shop.example.com' });
  expect(overTls.headers['set-cookie'][0]).toMatch(/; Secure$/);
  expect(await statusOf(t.api, cookie.split(';')[0], 'POST')).toBe(401);
});

test('a session works on another API, under the name of its key, until it is signed out', async () => {
  const other = await t.stack.api();
  const [cookie, second] = [await signIn(t.api), await signIn(t.api)];
  expect(await statusOf(other, `theme=dark; ${cookie}; a=b`, 'POST', '/v1/lanes/resume')).toBe(200);
  expect((await t.api.get('/v1/admin-changes')).data[0]).toMatchObject({ actor: 'ada' });

  const signedOut = await send(t.api, cookie, 'DELETE');
  expect(signedOut.headers['set-cookie'][0]).toMatch(/^keylane_session=; Max-Age=0/);
  expect(await statusOf(other, cookie)).toBe(401);
  expect(await statusOf(other, second)).toBe(200);
});

test('a job of a session is on the admin trail, also when it comes in a list', async () => {
  const headers = { authorization: null, 'keylane-console': '1', cookie: await signIn(t.api) };
  const input = { sku: 'listed', userId: 'bo' };
  await t.api.run('/v1/items', { sku: 'listed', stock: 2 });
  const alone = await t.api.run('/v1/purchases', input, headers);
  const { data } = await t.api.accept('/v1/jobs', { jobs: [{ type: 'purchase', input }] }, headers);
  const listed = await t.api.settled(data[0]);
  const trail = await t.api.get('/v1/admin-changes?actor=ada&key=item:listed');
  expect(trail.data.map(({ jobId }) => jobId)).toEqual([listed.id, alone.id]);
});

test('a cookie counts only in a request that the console itself made', async () => {
  const cookie = await signIn(t.api);
  const resume = (headers) => statusOf(t.api, cookie, 'POST', '/v1/lanes/resume', headers);
  expect(await resume({ 'keylane-console': null })).toBe(401);
  expect(await resume({ 'sec-fetch-site': 'cross-site' })).toBe(401);
  expect(await resume({ 'sec-fetch-site': 'same-site' })).toBe(401);
  expect(await resume({ 'sec-fetch-site': 'same-origin' })).toBe(200);
});

test('a session expires, and its time cannot be changed', async () => {
  const cookie = await signIn(t.api);
  expect(await statusOf(t.api, cookie.replace(/\.\d{13}\./, '.9999999999999.'))).toBe(401);
  // Opened in the past, since the servers of this process share its clock.
  const { now } = Date;
  jest.spyOn(Date, 'now').mockImplementation(() => now() - SESSION_SECONDS * 1000 - 1);
  const old = await signIn(t.api);
  jest.restoreAllMocks();
  expect(await statusOf(t.api, old)).toBe(401);
});

test.each([
  ['removed', 'bob:admin:bob-admin-key-0123456789'],
  ['replaced', 'ada:admin:new-admin-key-0123456789'],
  ['no longer an admin key', `ada:orders:${ADA}`],
])('a session ends when its key is %s', async (_what, KEYLANE_NAMED_KEYS) => {
  const [cookie, kept] = [await signIn(t.api), await signIn(t.api, ADMIN_KEY)];
  const restarted = await t.stack.api({ env: { KEYLANE_NAMED_KEYS } });
  expect(await statusOf(restarted, cookie, 'GET', '/v1/orders')).toBe(401);
  expect(await statusOf(restarted, kept, 'GET', '/v1/orders')).toBe(200);
});

test.each(['REDIS_URL', 'DATABASE_URL'])(
  'with the store at %s down, sessions and sign-outs hold',
  async (name) => {
    const proxy = await proxied(t.stack, t.stack.env[name]);
    const api = await t.stack.api({ env: { [name]: proxy.url } });
    const ended = await signIn(api);
    await send(api, ended, 'DELETE');
    await proxy.stop();
    expect(await statusOf(api, ended)).toBe(401);
    const cookie = await signIn(api);
    expect(await statusOf(api, cookie)).toBe(200);
    await send(api, cookie, 'DELETE');
    expect(await statusOf(t.api, cookie)).toBe(401);
  },
);
