import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { z } from 'zod';
import { defineOperation, defineTask, reject, succeed } from '../../../../index';
import { audit } from '../../../../shared/engine/audit/audit';
import { setPaused } from '../../../../shared/engine/lanes/control';
import { families } from '../../../../shared/features';
import { embed, sharedStack } from '../../../support/stack';
import { gate, range, tally, until } from '../../../support/until';
import { countParked } from '../../../support/waiting';

const schema = z.object({ keys: z.array(z.string()), n: z.int().default(0) });
const keys = (input) => input.keys;

/** Each test says here what the tasks do. */
let work;
let calls;
beforeEach(() => {
  work = async () => undefined;
  calls = [];
});
const task = (name, terms = {}) =>
  defineTask({
    ...{ name, schema, keys, backoffMs: 1, ...terms },
    run: (job) => (calls.push(job), work(job)),
  });
const call = task('call', { attempts: 3 });
const narrow = task('narrow', { concurrency: 1 });
const brief = task('brief', { timeoutMs: 50, attempts: 2 });
const patient = task('patient', { backoffMs: 60_000 });
const guarded = task('guarded', { attempts: 100, concurrency: 1 });
const note = defineOperation({
  ...{ name: 'note', schema, keys, ledger: { read: async () => ({}), changes: () => [] } },
  decide: () => succeed(),
});

const operations = [call, narrow, brief, patient, guarded, note];
const t = sharedStack({ operations, env: { KEYLANE_LEASE_MS: '1000' } });
let keylane;
beforeAll(async () => void (keylane = await embed(t.stack, { operations, worker: false })));

const untilAborted = async ({ signal }) => {
  await once(signal, 'abort');
  throw signal.reason;
};
const untilCalls = (count) => until(() => calls.length >= count);
const waitForAll = (jobs) => Promise.all(jobs.map(({ id }) => keylane.wait(id)));

test('over two workers, tasks and operations keep one order on each key, and keys run at once', async () => {
  const second = await t.stack.worker({ operations });
  const running = new Set();
  const overlaps = [];
  const allKeysStarted = gate();
  work = async (job) => {
    overlaps.push(...job.keys.filter((key) => running.has(key)));
    for (const key of job.keys) running.add(key);
    if (running.size === 5) allKeysStarted.open();
    await allKeysStarted.opened;
    await nextTurn();
    for (const key of job.keys) running.delete(key);
  };
  const jobs = [];
  for (const n of range(60)) {
    const named = n % 7 === 6 ? [`k${n % 5}`, `k${(n + 1) % 5}`] : [`k${n % 5}`];
    jobs.push(await keylane.submit(n % 6 === 5 ? note : call, { keys: named, n }));
  }
  const final = await waitForAll(jobs);
  await second.stop();
  expect([tally(final), overlaps, calls.length]).toEqual([{ succeeded: 60 }, [], 50]);
  for (const key of range(5).map((n) => `k${n}`)) {
    const sequences = final.flatMap((job) =>
      (job.keys ?? [job.key]).includes(key) ? job.sequence : [],
    );
    expect(sequences).toEqual(sequences.toSorted((a, b) => a - b));
    const started = calls.flatMap(({ input }) => (input.keys.includes(key) ? input.n : []));
    expect(started).toEqual(started.toSorted((a, b) => a - b));
  }
});

test('retries keep the id and the order, and the key goes on when attempts run out', async () => {
  work = async ({ input: { n }, attempt }) => {
    if (n === 0 || (n === 1 && attempt === 1)) throw new Error(`down ${attempt}`);
    return n === 1 ? succeed({ attempt }) : reject('declined');
  };
  const jobs = await Promise.all(range(3).map((n) => keylane.run(call, { keys: ['r'], n })));
  expect(jobs).toMatchObject([
    { error: 'down 3' },
    { result: { attempt: 2 } },
    { reason: 'declined' },
  ]);
  expect(calls.map(({ id }) => id)).toEqual([0, 0, 0, 1, 1, 2].map((n) => jobs[n].id));
});

test('a task that rests shows why, passes the audit while in turn, and can be cancelled', async () => {
  work = () => Promise.reject(new Error('down'));
  const job = await keylane.submit(patient, { keys: ['p'] });
  const behind = await keylane.submit(note, { keys: ['p'] });
  await until(async () =>
    expect(await keylane.job(job.id)).toMatchObject({
      failedAttempts: 1,
      retryAt: expect.any(String),
      waitingFor: { error: 'down' },
    }),
  );
  const findings = async () =>
    (await audit(t.stack.stores, { checks: [], families }, 200)).flatMap(
      ({ examples }) => examples,
    );
  expect(await findings()).toEqual([]);
  await t.stack.sql(
    `update keylane.waiting set state = 'resting', until = 'infinity' where ids[1] = ?`,
    [behind.id],
  );
  expect(await findings()).toEqual([`the job ${behind.id} was started before ${job.id} had ended`]);
  await t.stack.sql(`update keylane.waiting set state = 'behind', until = null where ids[1] = ?`, [
    behind.id,
  ]);
  expect((await keylane.cancel(job.id)).cancelled).toBe(true);
  expect((await keylane.wait(behind.id)).status).toBe('succeeded');
});

test('a time-out fires the signal, and counts as a failure', async () => {
  work = untilAborted;
  expect((await keylane.run(brief, { keys: ['t'] })).error).toMatch(/timeoutMs of 50 ms/);
  expect(calls.map(({ signal }) => signal.reason.name)).toEqual(['TimeoutError', 'TimeoutError']);
});

test('a cancel, an expiry and an admin each stop a running task', async () => {
  work = untilAborted;
  const jobs = await Promise.all([
    keylane.submit(call, { keys: ['c'] }),
    keylane.submit(call, { keys: ['e'] }, { expiresAt: new Date(Date.now() + 700) }),
    keylane.submit(call, { keys: ['f'] }),
  ]);
  await untilCalls(3);
  expect((await keylane.job(jobs[0].id)).running).toBe(true);
  await t.api.accept(`/v1/jobs/${jobs[2].id}/fail`);
  expect((await keylane.cancel(jobs[0].id)).cancelled).toBe(true);
  expect(await waitForAll(jobs)).toMatchObject([
    { reason: 'job_cancelled' },
    { reason: 'job_expired' },
    { error: 'Failed by an administrator' },
  ]);
  expect(calls).toHaveLength(3);
});

test('a task that finishes in spite of a cancel has succeeded, and kept its key past its lease', async () => {
  const { open, opened } = gate();
  work = () => opened;
  const jobs = await Promise.all(range(2).map((n) => keylane.submit(call, { keys: ['s'], n })));
  await untilCalls(1);
  expect(await keylane.cancel(jobs[0].id)).toMatchObject({
    cancelled: null,
    job: { running: true },
  });
  expect(calls.map(({ signal }) => signal.aborted)).toEqual([true]);
  open();
  expect(tally(await waitForAll(jobs))).toEqual({ succeeded: 2 });
  expect((await keylane.cancel(jobs[0].id)).cancelled).toBe(false);
});

test('keys take turns, however long the line of one is', async () => {
  const { open, opened } = gate();
  work = () => opened;
  const hot = await Promise.all(range(40).map((n) => keylane.submit(narrow, { keys: ['hot'], n })));
  await untilCalls(1);
  const others = await Promise.all(
    range(5).map((n) => keylane.submit(narrow, { keys: [`o${n}`] })),
  );
  await until(async () => (await countParked(t.stack)) === 45);
  expect(calls).toHaveLength(1);
  open();
  await waitForAll([...hot, ...others]);
  expect(calls.slice(8).filter((job) => job.keys[0] !== 'hot')).toEqual([]);
});

test('the breaker spares a callee that is down, and other tasks and healthy keys go on', async () => {
  let down = true;
  work = async ({ keys: [key] }) => {
    if (down && key.startsWith('b')) throw new Error('down');
  };
  const jobs = await Promise.all(
    range(60).map((n) => keylane.submit(guarded, { keys: [`b${n}`] })),
  );
  await until(() => t.stack.logs.some(({ msg }) => msg === 'Task breaker opened'));
  await keylane.run(call, { keys: ['fine'] });
  expect(calls.length).toBeLessThan(15);
  await keylane.run(guarded, { keys: ['healthy'] }, { timeoutMs: 10_000 });
  down = false;
  expect(tally(await waitForAll(jobs))).toEqual({ succeeded: 60 });
});

test('one Idempotency-Key makes one call, even for requests on different keys', async () => {
  const submit = (key) => keylane.submit(call, { keys: [key] }, { idempotencyKey: 'one' });
  await setPaused(t.stack.stores.db, true);
  const jobs = await Promise.all(['i', 'i'].map(submit));
  jobs.push(
    await keylane.submit(call, { keys: ['i', 'j'] }, { idempotencyKey: 'one' }),
    await submit('l'),
  );
  await setPaused(t.stack.stores.db, false);
  const distinct = jobs.slice(1);
  expect(tally(await waitForAll(distinct))).toEqual({ succeeded: 1, idempotency_key_reused: 2 });
  expect(calls).toHaveLength(1);
});

test('no task starts in a paused lane', async () => {
  const { open, opened } = gate();
  work = () => opened;
  const jobs = await Promise.all(range(2).map((n) => keylane.submit(call, { keys: ['z'], n })));
  await untilCalls(1);
  await setPaused(t.stack.stores.db, true);
  open();
  await keylane.wait(jobs[0].id);
  await expect(keylane.wait(jobs[1].id, { timeoutMs: 400 })).rejects.toThrow(/still queued/);
  await setPaused(t.stack.stores.db, false);
  await keylane.wait(jobs[1].id);
});

test("a task's follow-ups and events commit with its success alone", async () => {
  const children = [];
  work = async (job) => {
    children.push(job.enqueue(note, { keys: ['child'] }).id);
    if (job.attempt === 1) throw new Error('down');
    return succeed({}, [{ type: 'called', data: {} }]);
  };
  const job = await keylane.run(call, { keys: ['parent'] });
  expect((await keylane.wait(children[1])).status).toBe('succeeded');
  expect(await keylane.job(children[0])).toBeUndefined();
  await until(async () =>
    expect((await t.api.get('/v1/events?types=called')).data).toMatchObject([{ jobId: job.id }]),
  );
});

test.each([
  ['a NUL', { text: 'a\0b' }, { text: 'a\ufffdb' }],
  ['half an emoji', { text: '😀'.slice(0, 1) }, { text: '\ufffd' }],
  ['text that looks like an escape', { text: '\\u0000' }, { text: '\\u0000' }],
  [
    'too much',
    { text: 'x'.repeat(2 ** 20) },
    { notStored: expect.stringContaining('longer than') },
  ],
])('a task whose result holds %s has succeeded, with its follow-ups', async (_, result, stored) => {
  let child;
  work = async (job) => ((child = job.enqueue(note, { keys: ['next'] })), succeed(result));
  const job = await keylane.run(call, { keys: ['u'] });
  expect([job.status, job.result, calls.length]).toEqual(['succeeded', stored, 1]);
  expect((await keylane.wait(child.id)).status).toBe('succeeded');
});

test('a task that returns something of its own is told what to return, and is not called again', async () => {
  work = async () => ({ ok: true });
  expect((await keylane.run(call, { keys: ['u'] })).error).toMatch(/must return succeed\(result\)/);
  expect(calls).toHaveLength(1);
});

test('a worker that has lost its claim is told so, and its outcome is turned away', async () => {
  work = async (job) => {
    if (calls.length === 1) await once(job.signal, 'abort');
    return succeed({ call: calls.indexOf(job) });
  };
  const job = await keylane.submit(call, { keys: ['lost'] });
  await untilCalls(1);
  await t.stack.sql(`update keylane.waiting set claim = gen_random_uuid() where type = 'call'`);
  expect((await keylane.wait(job.id)).result).toEqual({ call: 1 });
});

test('a task that has killed six workers is failed', async () => {
  work = () => Promise.reject(new Error('down'));
  const job = await keylane.submit(patient, { keys: ['killer'] });
  await until(async () => (await keylane.job(job.id)).failedAttempts === 1);
  await t.stack.sql(`update keylane.waiting set lapses = 6, until = now() where type = 'patient'`);
  expect((await keylane.wait(job.id)).error).toBe('The job killed or stalled 6 workers');
});

test('tasks that workers have died in run one at a time, so that only the killer is blamed', async () => {
  work = () => Promise.reject(new Error('down'));
  const jobs = await Promise.all(['x', 'y'].map((key) => keylane.submit(patient, { keys: [key] })));
  await until(async () => (await countParked(t.stack, 'tries = 1')) === 2);
  const claims = [];
  work = async () => void claims.push(await countParked(t.stack, `state = 'claimed'`));
  await t.stack.sql(`update keylane.waiting set lapses = 3, until = now() where type = 'patient'`);
  await waitForAll(jobs);
  expect(claims).toEqual([1, 1]);
});

test('a worker that stops fires the signal, and the attempt does not count', async () => {
  work = (job) => (calls.length === 1 ? untilAborted(job) : undefined);
  const job = await keylane.submit(patient, { keys: ['stop'] });
  await untilCalls(1);
  await t.worker.stop();
  await t.stack.worker({ operations });
  expect((await keylane.wait(job.id)).status).toBe('succeeded');
  expect(calls.map(({ attempt }) => attempt)).toEqual([1, 1]);
});

test.each([
  [{ run: undefined }, 'needs a run function'],
  [{ attempts: 0 }, 'attempts to be a whole number from 1 to 1000'],
  [{ handle: () => undefined }, 'cannot have handle'],
])('defineTask refuses %j', (fields, message) => {
  expect(() => defineTask({ name: 'x', schema, keys, run: work, ...fields })).toThrow(message);
});
