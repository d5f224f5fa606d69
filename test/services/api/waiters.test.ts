import { request } from 'node:http';
import { defineOperation, succeed, z } from '../../../index';
import { JobFinder } from '../../../shared/engine/intake/finder';
import { MAX_WAITING_BYTES, Waiters } from '../../../shared/engine/intake/waiters';
import { ADMIN_KEY } from '../../support/caller';
import { Stack } from '../../support/stack';
import { range, until } from '../../support/until';

/** Only the API has it, so its jobs are stuck. */
const stuck = defineOperation({
  name: 'stuck',
  schema: z.object({ padding: z.array(z.int()).optional() }),
  keys: () => 'stuck',
  handle: async () => succeed(),
});

const stack = new Stack();
let api;
/** The waits that the API has begun and not ended. */
const open = new Set();

afterAll(() => stack.stop());
beforeAll(async () => {
  await stack.open();
  await stack.worker();
  api = await stack.api({ operations: [stuck] });
  await api.run('/v1/items', { sku: 'cap', stock: 100 });
});

beforeEach(() => {
  const { watch } = Waiters.prototype;
  jest.spyOn(Waiters.prototype, 'watch').mockImplementation(function (...terms) {
    const begun = watch.apply(this, terms);
    if (begun) open.add(begun);
    void begun?.settled.then(() => open.delete(begun));
    return begun;
  });
});
afterEach(() => jest.restoreAllMocks());

/** A caller that waits for up to 30 s, on a connection of its own. */
function wait(method, path, body?) {
  const headers = {
    authorization: `Bearer ${ADMIN_KEY}`,
    'content-type': 'application/json',
    prefer: 'wait=30',
  };
  const caller = request(api.url + path, { method, headers, agent: false });
  caller.on('response', (response) => (caller.answered = response.resume().statusCode));
  return caller.on('error', () => undefined).end(JSON.stringify(body));
}

const untilOpen = (count) => until(() => open.size === count, 25_000);

test('a wait ends with its connection, and no store is asked on behalf of a caller who has gone', async () => {
  const { id } = await api.accept('/v1/operations/stuck', {});
  const jobs = range(100).map(() => ({ type: 'stuck', input: {} }));
  const find = jest.spyOn(JobFinder.prototype, 'find');
  const callers = [
    wait('POST', '/v1/operations/stuck', {}),
    wait('GET', `/v1/jobs/${id}`),
    wait('POST', '/v1/jobs', { jobs }),
  ];
  await untilOpen(102);
  find.mockClear();
  for (const caller of callers) caller.destroy();
  await untilOpen(0);
  await api.get('/v1/items/cap');
  expect(find).not.toHaveBeenCalled();
});

test('when waiters fill their memory the oldest is answered, so a key that moves can still wait', async () => {
  // Each of these holds over a tenth of the memory for waiters.
  const padding = range(MAX_WAITING_BYTES / 1000).map(() => 1);
  const callers = [];
  for (const n of range(12)) {
    callers.push(wait('POST', '/v1/operations/stuck', { padding }));
    await until(() => Waiters.prototype.watch.mock.calls.length > n);
  }
  await until(() => callers.slice(0, 3).every(({ answered }) => answered === 202), 15_000);
  expect(open.size).toBe(9);
  const bought = await api.send(
    'POST',
    '/v1/purchases',
    { sku: 'cap', userId: 1 },
    { prefer: 'wait=30' },
  );
  expect(bought.body.status).toBe('succeeded');

  for (const caller of callers) caller.destroy();
  await untilOpen(0);
  const later = [];
  for (const n of range(9)) {
    later.push(wait('POST', '/v1/operations/stuck', { padding }));
    await untilOpen(n + 1);
  }
  for (const caller of later) caller.destroy();
});
