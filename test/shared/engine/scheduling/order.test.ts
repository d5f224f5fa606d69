import { z } from 'zod';
import { defineOperation } from '../../../../shared/engine/operations/operation';
import { reject, succeed } from '../../../../shared/engine/operations/outcome';
import { submissionOf } from '../../../../shared/engine/operations/submission';
import { purchase } from '../../../../shared/features/shop/inventory/buying';
import { createItem } from '../../../../shared/features/shop/inventory/stocking';
import {
  countOwners,
  expectCleanAudit,
  expectFirstToWin,
  queueMixedBuyers,
} from '../../../support/promises';
import { proxied } from '../../../support/proxied';
import { batchSettler } from '../../../support/settle';
import { stackPerTest } from '../../../support/stack';
import { range, tally, until } from '../../../support/until';

const t = stackPerTest();

test.each([1, 3])(
  'the first 30 of 90 buyers win, by cart, purchase and checkout in turn, with %i worker(s)',
  async (workers) => {
    await t.stack.open();
    const api = await t.stack.api();
    const queued = await queueMixedBuyers(api, 'drop', 90, 30);
    await Promise.all(range(workers).map(() => t.stack.worker()));
    await expectFirstToWin(api, queued, 30);
    await expectCleanAudit(t.stack);
  },
);

test('so they do while three workers run', async () => {
  await t.stack.open();
  const api = await t.stack.api();
  await Promise.all(range(3).map(() => t.stack.worker()));
  await until(async () => (await countOwners(api)) === 3);
  const sales = await Promise.all(range(6).map((n) => queueMixedBuyers(api, `drop-${n}`, 45, 20)));
  for (const queued of sales) await expectFirstToWin(api, queued, 20);
});

test('a cancel that names only its order frees the stock for the purchase sent after it', async () => {
  await t.stack.open();
  const api = await t.stack.api();
  const first = await t.stack.worker();
  const orders = await Promise.all(
    range(12).map(async (n) => {
      const lines = [{ sku: `a${n}` }, { sku: `b${n}` }];
      for (const { sku } of lines) await api.accept('/v1/items', { sku, stock: 1 });
      return (await api.run('/v1/checkouts', { userId: 'ada', lines })).result;
    }),
  );
  await first.stop();
  const queued = [];
  for (const { orderId, lines } of orders) {
    queued.push(await api.accept('/v1/purchases', { userId: 'early', sku: lines[1].sku }));
    await api.accept(`/v1/orders/${orderId}/cancel`);
    queued.push(await api.accept('/v1/purchases', { userId: 'late', sku: lines[1].sku }));
  }
  await Promise.all(range(2).map(() => t.stack.worker()));
  const jobs = await Promise.all(queued.map((job) => api.settled(job)));
  expect(jobs.map(({ status }) => status)).toEqual(orders.flatMap(() => ['rejected', 'succeeded']));
});

test('a withdrawal sent after a transfer into its wallet finds the money', async () => {
  const move = defineOperation({
    name: 'move',
    schema: z.object({ from: z.string(), to: z.string().optional() }),
    keys: ({ from, to }) => (to ? [from, to] : from),
    async handle(trx, { input: { from, to } }) {
      if (
        !(await trx('coins')
          .where({ owner: from })
          .update({ owner: to ?? 'cash' }))
      )
        return reject('no_money');
      return succeed();
    },
  });
  await (
    await t.stack.open()
  ).sql(`create table coins as select 'payer' || n as owner from generate_series(0, 59) n`);
  const own = { operations: [move] };
  await Promise.all(range(2).map(() => t.stack.worker(own)));
  const api = await t.stack.api(own);
  const withdrawals = [];
  for (const n of range(60)) {
    await api.accept('/v1/operations/move', { from: `payer${n}`, to: `payee${n}` });
    withdrawals.push(await api.accept('/v1/operations/move', { from: `payee${n}` }));
  }
  expect(tally(await Promise.all(withdrawals.map((job) => api.settled(job))))).toEqual({
    succeeded: 60,
  });
});

test('a paused lane of checkouts holds up only the purchases that share an item with one', async () => {
  await t.stack.open();
  const api = await t.stack.api();
  await t.stack.worker();
  await Promise.all(range(12).map((sku) => api.run('/v1/items', { sku, stock: 1 })));
  await api.accept('/v1/lanes/checkouts/pause');
  const checkout = await api.accept('/v1/checkouts', {
    userId: 'ada',
    lines: [{ sku: 0 }, { sku: 1 }],
  });
  const [behind, ...others] = await Promise.all(
    range(11).map((n) => api.accept('/v1/purchases', { sku: n + 1, userId: 'bo' })),
  );
  expect(tally(await Promise.all(others.map((job) => api.settled(job))))).toEqual({
    succeeded: 10,
  });
  expect((await api.get(`/v1/jobs/${behind.id}`)).status).toBe('queued');
  await api.accept('/v1/lanes/checkouts/resume');
  await expectFirstToWin(api, [checkout, behind], 1);
});

test('a batch of purchases takes two round trips to PostgreSQL', async () => {
  await t.stack.open();
  const proxy = await proxied(t.stack, t.stack.env.DATABASE_URL);
  const deployment = await t.stack.join({ env: { DATABASE_URL: proxy.url } });
  const settle = await batchSettler(deployment);
  const request = (operation, input) =>
    submissionOf(operation, operation.schema.parse(input)).request;
  await settle([request(createItem, { sku: 'a', stock: 9, perUserLimit: 1 })]);
  const packets = [];
  proxy.tamper = (chunk) => (packets.push(String(chunk)), 'pass');
  const { decided } = await settle(
    range(3).map((userId) => request(purchase, { sku: 'a', userId, holdSeconds: 60 })),
  );
  expect(tally(decided)).toEqual({ succeeded: 3 });
  const ofBatch = packets.filter((packet) =>
    /_batch|keylane\.(stock|orders|jobs|events)|COMMIT/.test(packet),
  );
  expect(ofBatch).toEqual([
    expect.stringMatching(/begin_batch[^]*keylane\.read_stock/),
    expect.stringMatching(/keylane\.sell[^]*keylane\.record_jobs[^]*COMMIT/),
  ]);
});
