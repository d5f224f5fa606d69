import { hash } from 'node:crypto';
import { Intake } from '../../../../shared/engine/intake/intake';
import { createItem } from '../../../../shared/features/shop/inventory/stocking';
import { ADMIN_KEY, API_KEY } from '../../../support/caller';
import { SIGNING_SECRET } from '../../../support/providers';
import { sharedStack } from '../../../support/stack';

const SCOPES = {
  signup: 'verifications+contacts.admin',
  reports: 'Orders.read+events',
  till: 'purchases+orders',
  warehouse: 'items.admin',
  backend: 'caller',
  ada: 'admin',
};
const keyOf = (name) => `${name}:key-0123456789abcdef`;
const as = (name) => ({ authorization: `Bearer ${keyOf(name)}` });
const entries = Object.entries(SCOPES).map(([name, scopes]) => `${name}:${scopes}:${keyOf(name)}`);
const t = sharedStack({ env: { KEYLANE_NAMED_KEYS: entries.join(',\n') } });
const trail = async (query = '') => (await t.api.get(`/v1/admin-changes?${query}`)).data;

test.each([
  ['POST /v1/verifications', 'signup backend ada'],
  ['POST /v1/contacts', 'signup ada'],
  ['GET /v1/orders', 'reports till backend ada'],
  ['POST /v1/orders/1/cancel', 'till backend ada'],
  ['GET /v1/events', 'reports backend ada'],
  ['GET /v1/items', 'warehouse backend ada'],
  ['PUT /v1/items/a/stock', 'warehouse ada'],
  ['POST /v1/coupons', 'ada'],
  ['GET /v1/admin-changes', 'ada'],
  ['GET /v1/jobs?status=failed', 'ada'],
  ['GET /metrics', 'ada'],
  ['GET /v1/jobs/1', Object.keys(SCOPES).join(' ')],
])('%s is open to: %s', async (route, names) => {
  const [method, path] = route.split(' ');
  const allowed = [];
  for (const name of Object.keys(SCOPES)) {
    const { status } = await t.api.send(method, path, undefined, as(name));
    if (status !== 401 && status !== 403) allowed.push(name);
  }
  expect(allowed.join(' ')).toBe(names);
});

test.each([
  ['KEYLANE_NAMED_KEYS', `shop:ordres:${keyOf('secret')}`, /Entry 1 .* none of: .*orders\.read/],
  ['KEYLANE_NAMED_KEYS', 'secret-key-0123456789', /entries like/],
  ['KEYLANE_NAMED_KEYS', 'shop:orders:secret', /16 characters/],
  ['KEYLANE_NAMED_KEYS', `shop:orders:${API_KEY}`, /repeat one/],
  ['KEYLANE_WEBHOOK_ENDPOINTS', 'erp https://a.test/?secret', /a name, a URL, a secret/],
  ['KEYLANE_WEBHOOK_ENDPOINTS', 'erp https://a.test/ whsec_secret', /24 bytes/],
  [
    'KEYLANE_WEBHOOK_ENDPOINTS',
    `a https://a.test/ ${SIGNING_SECRET},a https://b.test/ ${SIGNING_SECRET}`,
    /twice/,
  ],
])('%s=%s stops the start, and is not echoed', async (name, value, message) => {
  const error = await t.stack.api({ env: { [name]: value } }).catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(error.message).not.toMatch(/secret[:-]|[?_]secret/);
});

test('admin jobs are kept with who, when and what, once each, and outlive the jobs', async () => {
  const headers = { ...as('warehouse'), 'idempotency-key': 'k' };
  const created = await t.api.run('/v1/items', { sku: 'cap', stock: 5 }, headers);
  await t.api.run('/v1/items', { sku: 'cap', stock: 5 }, headers);
  await t.api.run('/v1/purchases', { sku: 'cap', userId: 1 });
  await t.api.run('/v1/items/cap/adjustments', { delta: -9 });
  const embedded = new Intake(t.worker.deployment);
  await embedded.submit(createItem, { sku: 'hat', stock: 1 }, { waitMs: 30_000 });
  await embedded.close();
  await t.stack.sql('delete from keylane.jobs');

  const unnamed = `admin-${hash('sha256', ADMIN_KEY).slice(0, 8)}`;
  expect(await trail('key=item:cap')).toMatchObject([
    { actor: unnamed, action: 'item.adjust', status: 'rejected', reason: 'insufficient_stock' },
    {
      actor: 'warehouse',
      at: created.finishedAt,
      jobId: created.id,
      input: { sku: 'cap', stock: 5 },
    },
  ]);
  expect(await trail('key=item:hat')).toMatchObject([{ actor: null, status: 'succeeded' }]);
});

test('so are admin requests that are no jobs', async () => {
  for (const path of ['lanes/sales-0/pause', 'lanes/resume', 'deliveries/none/resend']) {
    await t.api.send('POST', `/v1/${path}`, undefined, as('ada'));
  }
  const page = await t.api.get('/v1/admin-changes?actor=ada&limit=2');
  expect([...page.data, ...(await trail(`actor=ada&cursor=${page.nextCursor}`))]).toMatchObject([
    { action: 'POST /v1/deliveries/:id/resend', status: 'rejected', reason: 'not_found' },
    { action: 'POST /v1/lanes/resume', status: 'succeeded' },
    { action: 'POST /v1/lanes/:lane/pause', input: { lane: 'sales-0' } },
  ]);
});
