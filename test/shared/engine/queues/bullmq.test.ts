// Lanes are real BullMQ queues, so BullMQ's own tools can be used on them.
import { once } from 'node:events';
import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { ExpressAdapter } from '@bull-board/express';
import express from 'express';
import { Caller } from '../../../support/caller';
import { Command, ROOT } from '../../../support/command';
import { buyInTurn, expectCleanAudit, expectFirstToWin, laneOf } from '../../../support/promises';
import { embed, stackPerTest } from '../../../support/stack';
import { range, until } from '../../../support/until';

const t = stackPerTest();

/** A shop with one item, and Bull Board beside it. */
async function open(stock = 100) {
  await t.stack.open();
  const [api, keylane] = [await t.stack.api(), await embed(t.stack)];
  const lane = laneOf(await api.run('/v1/items', { sku: 'a', stock }));
  const queues = await keylane.queues();
  const serverAdapter = new ExpressAdapter();
  createBullBoard({
    serverAdapter,
    queues: Object.entries(queues).map(
      ([name, queue]) => new BullMQAdapter(queue, { prefix: `${name}:` }),
    ),
  });
  const server = express().use(serverAdapter.getRouter()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.stack.adopt({ stop: async () => void server.close() });
  const board = t.stack.adopt(new Caller(`http://127.0.0.1:${server.address().port}/api/queues`));
  const name = `${lane}:lane`;
  return {
    api,
    keylane,
    queue: queues[lane],
    press: (button, body?) => board.accept(`/${name}/${button}`, body, {}, body ? 'POST' : 'PUT'),
    look: async (status = 'waiting') =>
      (await board.get(`?activeQueue=${name}&status=${status}`)).queues.find(
        (each) => each.name === name,
      ),
  };
}

test('a lane has a worker, its counts move, and its pause stops it and no other', async () => {
  const { api, keylane, queue, press, look } = await open(2);
  await until(async () => expect(await queue.getWorkers()).toHaveLength(1));
  await press('pause');
  const jobs = await buyInTurn(api, 'a', 3);
  const others = await Promise.all(
    range(12).map((sku) => api.accept('/v1/items', { sku, stock: 1 })),
  );
  for (const job of others) if (laneOf(job) !== laneOf(jobs[0])) await api.settled(job);
  expect((await keylane.job(jobs[0].id)).status).toBe('queued');
  const shown = await look('latest');
  expect(shown.isPaused).toBe(true);
  expect(shown.jobs.filter(({ name }) => name === '1 purchase')).toHaveLength(3);
  const completed = async () => (await queue.getMetrics('completed')).meta.count;
  const before = await completed();
  await press('resume');
  await expectFirstToWin(api, jobs, 2);
  await until(async () => expect(await queue.getJobCountByTypes('wait', 'active')).toBe(0));
  expect(await completed()).toBeGreaterThanOrEqual(before + 3);
});

test('removing an envelope stalls nothing, and its job does not stay queued', async () => {
  const { api, keylane, queue, press } = await open();
  await queue.pause();
  const [first, removed, last] = await buyInTurn(api, 'a', 3);
  const checkout = await api.accept('/v1/checkouts', {
    userId: 'x',
    lines: [{ sku: 'a' }, { sku: 'b' }],
  });
  const envelope = (await queue.getWaiting()).find(
    ({ data }) => data.requests[0].id === removed.id,
  );
  await press(`${envelope.id}/clean`);
  await queue.resume();
  await expectFirstToWin(api, [first, last], 2);
  expect((await api.settled(checkout)).reason).toBe('unknown_item');
  await until(async () => (await keylane.job(removed.id)) === undefined);
  await expectCleanAudit(t.stack);
});

test('a job that is no envelope fails, also when it is retried, and a copy of an envelope buys nothing', async () => {
  const { api, queue, press, look } = await open();
  await queue.pause();
  const jobs = await buyInTurn(api, 'a', 1);
  const [{ name, data }] = await queue.getWaiting();
  await press('add', { name: 'by hand', data: { sku: 'a' }, options: {} });
  await press('add', { name, data, options: {} });
  await queue.resume();
  const failed = await until(async () => (await look('failed')).jobs[0] ?? false);
  expect(failed.failedReason).toMatch(/no envelope/);
  await press(`${failed.id}/retry`);
  await expectFirstToWin(api, [...jobs, ...(await buyInTurn(api, 'a', 1))], 2);
  await until(async () =>
    expect((await look()).counts).toMatchObject({ failed: 1, active: 0, waiting: 0 }),
  );
  expect((await api.get('/v1/items/a')).sold).toBe(2);
});

test('a program ends after close(), though Redis went away while its workers waited', async () => {
  const redis = await t.stack.redis();
  await t.stack.open({ REDIS_URL: redis.url });
  const script = `require('./dist').createKeylane().then(async (keylane) => {
    await keylane.run('purchase', { sku: 'a', userId: 1 });
    console.log('ready');
    process.once('SIGUSR2', () => setTimeout(() => keylane.close(), 2500));
  })`;
  const program = t.stack.adopt(
    new Command([process.execPath, '-e', script], { cwd: ROOT, env: t.stack.env }),
  );
  await program.untilPrinted(/ready/);
  await redis.kill();
  program.signal('SIGUSR2');
  await program.succeeded();
  expect(program.output).not.toContain('Unhandled');
});
