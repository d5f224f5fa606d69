import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { embed, stackPerTest } from '../../../support/stack';
import { gate, until } from '../../../support/until';
import { noting, payTask } from '../../../support/payments';

const t = stackPerTest();

test('a task that was cancelled while its worker was frozen has no follow-ups of success', async () => {
  await t.stack.open({ KEYLANE_LEASE_MS: '1000' });
  const args = ['--operations', join(__dirname, '../../../support/payment-operations.js')];
  const api = await t.stack.apiProcess({ args });
  await api.untilReady();
  const { id } = await api.accept('/v1/operations/pay', { n: 1 });
  await api.accept('/v1/operations/pay', { n: 2 });
  const worker = await t.stack.workerProcess({ args });
  await until(async () => (await api.get(`/v1/jobs/${id}`)).running === true);
  await sleep(300);
  await worker.freeze();
  await sleep(2500);
  const { cancelled } = await api.accept(`/v1/jobs/${id}/cancel`).finally(() => worker.thaw());
  expect(cancelled).toBe(true);
  const followUps = () =>
    t.stack.sql(`select type from keylane.jobs where type <> 'pay' order by 1`);
  await until(async () => (await followUps()).length > 0);
  await sleep(2000);
  expect(await followUps()).toEqual([{ type: 'refund' }]);
});

test('a cancelled task has no follow-ups of success, though it was queued as an operation', async () => {
  await t.stack.open();
  const [calls, paid, refunds] = [[], [], []];
  const { open, opened } = gate();
  const onFailure = (job) => void job.enqueue('refund', job.input);
  const old = await embed(t.stack, {
    operations: [noting('pay', [], { onFailure })],
    worker: false,
  });
  const { id } = await old.submit('pay', { key: 'a' });
  const pay = payTask(calls, { onFailure }, (job) =>
    opened.then(() => void job.enqueue('paid', job.input)),
  );
  const keylane = await embed(t.stack, {
    operations: [pay, noting('paid', paid), noting('refund', refunds)],
  });
  await until(() => calls.length === 1);
  await keylane.cancel(id).finally(open);
  await until(() => paid.length + refunds.length > 0);
  await sleep(2000);
  expect(paid.length + refunds.length).toBe(1);
});
