import { setTimeout as sleep } from 'node:timers/promises';
import { defineTask, z } from '../../../../index';
import { embed, serve, stackPerTest } from '../../../support/stack';
import { gate, until } from '../../../support/until';
import { noting, payTask } from '../../../support/payments';

const t = stackPerTest();
const schema = z.object({ userId: z.string(), n: z.int().default(0) });
const own = { schema, keys: () => 'k' };
const tomorrow = () => ({ runAt: new Date(Date.now() + 86_400_000) });
let keylane, api;

async function start(...operations) {
  await t.stack.open();
  keylane = await embed(t.stack, { operations });
  api = await serve(t.stack, keylane);
}

const erase = () => api.accept('/v1/erasures', { userId: 'ada' });
const untilDone = ({ id }) =>
  until(
    async () => expect(await api.get(`/v1/erasures/${id}`)).toMatchObject({ status: 'done' }),
    20_000,
  );
const timersOfAda = () =>
  t.stack.sql(
    `select request->'input' as input from keylane.timers where request::text like '%"ada"%'`,
  );

test('an erasure ends where onFailure tries again tomorrow', async () => {
  const onFailure = (job) => void job.enqueue('pay', job.input, tomorrow());
  await start(payTask([], { ...own, onFailure }));
  await keylane.submit('pay', { userId: 'ada' }, tomorrow());
  await untilDone(await erase());
  await sleep(1000);
  expect(await timersOfAda()).toEqual([]);
});

test('an erasure is not done while a scheduled job with cancellable: false names the person', async () => {
  await start(noting('bill', [], { ...own, cancellable: false }));
  const bill = await keylane.submit('bill', { userId: 'ada' }, tomorrow());
  const { id } = await erase();
  await until(async () =>
    expect((await api.get(`/v1/erasures/${id}`)).waitingFor).toContain(bill.id),
  );
  await t.stack.sql('update keylane.timers set run_at = now()');
  await untilDone({ id });
  expect((await keylane.job(bill.id)).status).toBe('succeeded');
  expect(await timersOfAda()).toEqual([]);
});

test('a group that is the user id is erased', async () => {
  await start(payTask([], { ...own, group: ({ userId }) => userId }));
  const { id } = await keylane.run('pay', { userId: 'ada' });
  await untilDone(await erase());
  expect((await keylane.job(id)).group).not.toBe('ada');
});

test('an erasure does not cancel both the sixth step of a payout and its refund', async () => {
  const { open, opened } = gate();
  const ended = [];
  const slowly = async ({ signal, type }) => {
    await sleep(3000, undefined, { signal });
    ended.push(type);
  };
  const step = defineTask({
    ...own,
    name: 'step',
    async run(job) {
      if (job.input.n < 5) return void job.enqueue('step', { ...job.input, n: job.input.n + 1 });
      open();
      await slowly(job);
    },
    onFailure: (job) => void job.enqueue('refund', job.input),
  });
  await start(step, defineTask({ ...own, name: 'refund', run: slowly }));
  await keylane.submit('step', { userId: 'ada' });
  await opened;
  await untilDone(await erase());
  expect(ended).toHaveLength(1);
});
