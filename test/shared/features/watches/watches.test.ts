import { startApi } from '../../../../services/api/api';
import { API_KEY } from '../../../support/caller';
import { createItem, HOUR, inMs } from '../../../support/items';
import { proxied } from '../../../support/proxied';
import { sharedStack } from '../../../support/stack';
import { range, until } from '../../../support/until';

const t = sharedStack();
const STREAM = { accept: 'text/event-stream' };

async function linkTo(subject, api = t.api) {
  return (await api.accept('/v1/watches', subject, { authorization: `Bearer ${API_KEY}` })).url;
}

const poll = async (url) => (await fetch(url)).json();
const at = (api, url) => api.url + new URL(url).pathname;

/** Follows a link as an EventSource does, without reconnecting. */
async function follow(url) {
  const leaving = new AbortController();
  const response = await fetch(url, { headers: STREAM, signal: leaving.signal });
  const stream = {
    response,
    text: '',
    ended: false,
    views: () => [...stream.text.matchAll(/^data: (.*)\n\n/gm)].map(([, json]) => JSON.parse(json)),
    shows: (view) => until(() => expect(stream.views().at(-1)).toEqual(view)),
    stop: async () => leaving.abort(),
  };
  void (async () => {
    for await (const chunk of response.body) stream.text += Buffer.from(chunk);
    stream.ended = true;
  })().catch(() => undefined);
  return t.stack.adopt(stream);
}

test('a stream follows a buyer from before their join to their payment, and tells nothing else', async () => {
  const item = await createItem(t.api, { stock: 0 });
  const url = await linkTo({ sku: item.sku, userId: ' ada@example.com' });
  expect(Buffer.from(url.split('/').at(-1), 'base64url').toString('latin1')).not.toContain('ada@');
  const stream = await follow(url);
  await stream.shows({ status: 'not_waiting' });
  await item.join('bob');
  await item.join('ada@example.com');
  await stream.shows({ status: 'waiting', position: 2 });
  await item.restock(1);
  await stream.shows({ status: 'waiting', position: 1 });
  await item.restock(1);
  await stream.shows({ status: 'offered' });
  await t.api.run(`/v1/orders/${(await item.entry('ada@example.com')).orderId}/confirm`);
  await stream.shows({ status: 'confirmed' });
  expect(stream.views()).toHaveLength(5);
  expect(await poll(url)).toEqual({ status: 'confirmed' });
});

test('someone who is no longer on a list is told why, until they join again', async () => {
  const { sku, path, join, leave } = await createItem(t.api, { stock: 0 });
  const url = await linkTo({ sku, userId: 'ada' });
  await join('ada');
  await t.api.run(`${path}/waitlist/clear`);
  expect(await poll(url)).toEqual({ status: 'dropped', reason: 'cleared' });
  await join('ada');
  expect(await poll(url)).toEqual({ status: 'waiting', position: 1 });
  await leave('ada');
  expect(await poll(url)).toEqual({ status: 'left' });
});

test("a draw's entrants have no place before it is made, and their ranks afterwards", async () => {
  const item = await createItem(t.api, { stock: 0, opensAt: inMs(HOUR) });
  await Promise.all(range(300).map((userId) => item.join(userId)));
  const urls = await Promise.all(range(300).map((userId) => linkTo({ sku: item.sku, userId })));
  expect(await poll(urls[0])).toEqual({ status: 'waiting' });
  await item.change({ opensAt: null });
  const { data } = await t.api.get(`${item.path}/draws/1/entries?limit=300`);
  const views = await Promise.all(data.map(({ userId }) => poll(urls[userId])));
  expect(views).toEqual(data.map(({ rank }) => ({ status: 'waiting', position: rank })));
});

test("a job's stream shows its place and its reason, ends with it, and stops a reconnect", async () => {
  const { sku } = await createItem(t.api, { stock: 1 });
  await t.api.accept('/v1/lanes/pause');
  await until(async () => (await t.api.get('/v1/lanes')).data.every(({ paused }) => paused));
  const buy = (userId) => t.api.accept('/v1/purchases', { sku, userId, metadata: { card: 1 } });
  const [won, lost] = [
    await linkTo({ jobId: (await buy(1)).id }),
    await linkTo({ jobId: (await buy(2)).id }),
  ];
  const stream = await follow(lost);
  await t.api.accept('/v1/lanes/resume');
  await until(() => stream.ended);
  expect(stream.views().at(-1)).toEqual({ status: 'rejected', reason: 'sold_out' });
  expect(await poll(won)).toEqual({ status: 'succeeded' });
  const lastId = /^id: (.*)$/m.exec(stream.text)[1];
  expect((await fetch(lost, { headers: { ...STREAM, 'last-event-id': lastId } })).status).toBe(204);
});

test('a link that is changed in any place is unknown, and any origin may read that', async () => {
  const { sku } = await createItem(t.api);
  const url = await linkTo({ sku, userId: 'ada' });
  const start = url.lastIndexOf('/') + 1;
  const changed = range(url.length - start).map((index) => {
    const place = start + index;
    return url.slice(0, place) + (url[place] === 'A' ? 'B' : 'A') + url.slice(place + 1);
  });
  for (const each of [...changed, url.slice(0, -1), `${url}=`, `${url.slice(0, start)}x`]) {
    const { status, headers } = await fetch(each);
    expect([status, headers.get('access-control-allow-origin')]).toEqual([404, '*']);
  }
  expect((await fetch(`${url}?_=1`)).headers.get('access-control-allow-origin')).toBe('*');
  expect(
    (await fetch(url, { method: 'OPTIONS' })).headers.get('access-control-allow-headers'),
  ).toBe('*');
  expect((await t.api.send('GET', `/v1/items/${sku}`)).headers).not.toHaveProperty(
    'access-control-allow-origin',
  );
});

test('a link expires, and so does its open stream', async () => {
  const { sku } = await createItem(t.api);
  const url = await linkTo({ sku, userId: 'ada', validSeconds: 1 });
  const stream = await follow(url);
  await until(() => stream.ended);
  expect(await poll(url)).toMatchObject({ status: 410, code: 'watch_expired' });
});

test.each([
  [{}, 400, 'jobId'],
  [{ jobId: 'x', sku: 'a', userId: 1 }, 400, 'jobId'],
  [{ sku: 'a' }, 400, 'userId'],
  [{ sku: 'a', userId: 1, validSeconds: 0 }, 400, 'validSeconds'],
  [{ sku: 'nothing', userId: 1 }, 404, undefined],
  [{ jobId: '019b7a3c-5e10-8041-8c27-3f9d2b6e7a15' }, 404, undefined],
])('a link for %j is a %i', async (subject, status, field) => {
  const { body } = await t.api.send('POST', '/v1/watches', subject);
  expect([body.status, body.field]).toEqual([status, field]);
});

test('an API refuses streams past its limit with a time to retry, and keeps places for other buyers', async () => {
  const api = await t.stack.api({ env: { KEYLANE_WATCH_STREAMS: '6' } });
  const { sku } = await createItem(t.api);
  const [ada, bob, eve] = await Promise.all(range(3).map((userId) => linkTo({ sku, userId }, api)));
  const streams = [];
  for (const url of [...Array(6).fill(ada), bob, eve]) streams.push(await follow(url));
  expect(streams.map(({ response }) => response.status)).toEqual([
    200, 200, 200, 200, 200, 429, 200, 429,
  ]);
  const { headers } = streams.at(-1).response;
  expect(Number(headers.get('retry-after'))).toBeGreaterThan(0);
  expect(headers.get('access-control-expose-headers')).toBe('Retry-After');
  expect(await poll(eve)).toEqual({ status: 'not_waiting' });
  await streams[0].stop();
  await until(async () => (await follow(eve)).response.status === 200);
});

test('an API refuses polls past its rate, and takes them again later', async () => {
  const env = { KEYLANE_WATCH_STREAMS: '1', KEYLANE_WATCH_READS_PER_SECOND: '1' };
  const api = await t.stack.api({ env });
  const url = await linkTo({ sku: (await createItem(t.api)).sku, userId: 1 }, api);
  const answers = await Promise.all(range(50).map(() => poll(url)));
  expect(answers).toContainEqual({ status: 'not_waiting' });
  expect(answers).toContainEqual(expect.objectContaining({ code: 'too_many_watchers' }));
  await until(async () => (await fetch(url)).ok);
});

test('an API that stops ends its streams, and its links work at another and at the public address', async () => {
  const env = { KEYLANE_PUBLIC_URL: 'https://tickets.example.com/keylane/' };
  const url = await linkTo(
    { sku: (await createItem(t.api)).sku, userId: 1 },
    await t.stack.api({ env }),
  );
  const route = url.replace('https://tickets.example.com/keylane/v1/', '/v1/');
  const stopping = await startApi(await t.stack.join(), { host: '127.0.0.1', port: 0 });
  const stream = await follow(stopping.url + route);
  await stream.shows({ status: 'not_waiting' });
  await stopping.stop();
  await until(() => stream.ended);
  expect(await poll(t.api.url + route)).toEqual({ status: 'not_waiting' });
});

test('a stream stays open while PostgreSQL is away, and then catches up', async () => {
  const proxy = await proxied(t.stack, t.stack.env.DATABASE_URL);
  const api = await t.stack.api({ env: { DATABASE_URL: proxy.url } });
  const item = await createItem(t.api);
  const stream = await follow(at(api, await linkTo({ sku: item.sku, userId: 'ada' })));
  proxy.refusing = true;
  proxy.cut();
  await until(() => t.stack.logs.some(({ msg }) => msg.startsWith('Updating watch links failed')));
  expect(JSON.stringify(t.stack.logs)).not.toContain(stream.response.url.split('/').at(-1));
  await item.join('ada');
  proxy.refusing = false;
  await stream.shows({ status: 'waiting', position: 1 });
});

// This is the last test, because the file's own API keeps the old key for a few seconds.
test('a new key ends the open streams, and an API that was idle makes no link with the old key', async () => {
  const [idle, busy] = [await t.stack.api(), await t.stack.api()];
  const subject = { sku: (await createItem(t.api)).sku, userId: 'ada' };
  const old = await linkTo(subject, idle);
  const stream = await follow(at(busy, old));
  await stream.shows({ status: 'not_waiting' });
  await t.stack.sql('update keylane.watch_key set key = sha256(key)');
  await until(() => stream.ended);
  expect(await poll(at(busy, await linkTo(subject, idle)))).toEqual({ status: 'not_waiting' });
  expect((await fetch(old)).status).toBe(404);
});
