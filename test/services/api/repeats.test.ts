import { createClient } from '../../../client';
import { defineTask, z } from '../../../index';
import { ADMIN_KEY } from '../../support/caller';
import { sharedStack } from '../../support/stack';
import { range, until } from '../../support/until';

let gate;
let open;
beforeEach(() => void (gate = new Promise((resolve) => (open = () => resolve(undefined)))));
afterEach(() => open());

const call = defineTask({
  name: 'call',
  schema: z.object({ to: z.string() }),
  keys: ({ to }) => to,
  run: () => gate,
});

const t = sharedStack({ operations: [call] });
afterEach(() => jest.restoreAllMocks());

const inAnHour = () => new Date(Date.now() + 3_600_000);
const untilRunning = ({ id }) =>
  until(async () => (await t.api.get(`/v1/jobs/${id}`)).running ?? false);

describe.each([
  ['on its own route', false],
  ['in a list', true],
])('a call %s', (way, gather) => {
  const paths = [];
  const fetch = (url, init) => (paths.push(new URL(url).pathname), globalThis.fetch(url, init));
  let client;
  beforeAll(
    () => void (client = createClient({ url: t.api.url, apiKey: ADMIN_KEY, gather, fetch })),
  );

  /** With a second call beside it, so that there is something to gather. */
  async function send(name, options = {}) {
    const each = (to) => client.operation('call')({ to }, { idempotencyKey: to, ...options });
    const [job] = await Promise.all([each(`${way} ${name}`), each(`${way} ${name} too`)]);
    expect(paths.splice(0).includes('/v1/jobs')).toBe(gather);
    return job;
  }

  async function expectRepeatOf(first, name, options) {
    expect(first).not.toHaveProperty('repeat');
    const { id, acceptedAt } = await client.jobs.get(first.id);
    paths.length = 0;
    expect(await send(name, options)).toMatchObject({ id, acceptedAt, repeat: true });
  }

  test('is a repeat while the first is in its lane', async () => {
    await client.lanes.pause();
    await expectRepeatOf(await send('lane', { wait: false }), 'lane', { wait: false });
    await client.lanes.resume();
  });

  test('is a repeat while the first is scheduled', async () => {
    const options = { wait: false, runAt: inAnHour() };
    await expectRepeatOf(await send('later', options), 'later', options);
  });

  test.each([
    ['was sent for now', () => undefined],
    ['was scheduled', () => new Date()],
  ])(
    'is a repeat while the first, which %s, is parked, and once it has ended',
    async (name, at) => {
      const first = await send(name, { wait: false, runAt: at() });
      await untilRunning(first);
      await expectRepeatOf(first, name, { wait: false, runAt: at() });

      const waiting = send(name, { runAt: at() });
      await until(() => paths.length > 0);
      open();
      expect(await waiting).toMatchObject({ id: first.id, status: 'succeeded', repeat: true });
      for (const wait of [true, false])
        expect(await send(name, { wait, runAt: at() })).toMatchObject({
          id: first.id,
          repeat: true,
        });
    },
  );

  test('stays a repeat when its outcome comes by a later request', async () => {
    const first = await send('polled', { wait: false });
    const impatient = (url, init) => {
      if (init.method === 'POST') init.headers.delete('prefer');
      else open();
      return globalThis.fetch(url, init);
    };
    const { operation } = createClient({
      url: t.api.url,
      apiKey: ADMIN_KEY,
      gather,
      fetch: impatient,
    });
    const to = `${way} polled`;
    const [job] = await Promise.all(
      range(2).map(() => operation('call')({ to }, { idempotencyKey: to })),
    );
    expect(job).toMatchObject({ id: first.id, status: 'succeeded', repeat: true });
  });

  test.each([undefined, inAnHour()])(
    'of copies in one millisecond, all but one are repeats (runAt %s)',
    async (runAt) => {
      jest.spyOn(Date, 'now').mockReturnValue(Date.now());
      const options = { idempotencyKey: `${way} twins ${runAt}`, wait: false, runAt };
      const jobs = await Promise.all(
        range(5).map(() => client.purchase({ sku: 'a', userId: 1 }, options)),
      );
      expect(jobs.filter(({ repeat }) => repeat)).toHaveLength(4);
      paths.length = 0;
    },
  );
});

test("a cart's add is a repeat only under the same key", async () => {
  const { carts } = createClient({ url: t.api.url, apiKey: ADMIN_KEY });
  const add = (idempotencyKey) => carts.add({ userId: 'ada', sku: 'cap' }, { idempotencyKey });
  expect([await add('a'), await add('a'), await add('b')]).toEqual([
    { sku: 'cap', quantity: 1 },
    { sku: 'cap', quantity: 1, repeat: true },
    { sku: 'cap', quantity: 2 },
  ]);
});
