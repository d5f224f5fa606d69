import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineOperation, defineTask, succeed, z } from '../../../../index';
import { embed, stackPerTest } from '../../../support/stack';
import { crunch } from '../../../support/troubled-operations';
import { range, until } from '../../../support/until';

const t = stackPerTest();
const common = { schema: z.object({}), keys: () => 'one' };

test('a task may take the time that a stopping worker gives it, and submit jobs meanwhile', async () => {
  await t.stack.open();
  let started = false;
  const slow = defineTask({
    ...{ ...common, name: 'slow' },
    async run({ signal }) {
      started = true;
      await sleep(2500, undefined, { signal });
      return succeed({ next: (await keylane.submit('slow', {})).status });
    },
  });
  const keylane = await embed(t.stack, { operations: [slow], stopGraceMs: 30_000 });
  const { id } = await keylane.submit(slow, {});
  await until(() => started);
  await keylane.close();
  const reader = await embed(t.stack, { operations: [slow], worker: false });
  expect((await reader.job(id)).result).toEqual({ next: 'queued' });
});

test('a task that computes for longer than its claim ends after a few starts', async () => {
  await t.stack.open({ KEYLANE_LEASE_MS: '500' });
  const args = ['--operations', require.resolve('../../../support/troubled-operations')];
  await Promise.all(range(2).map(() => t.stack.workerProcess({ args })));
  const file = path.join(t.stack.folder, 'starts');
  const keylane = await embed(t.stack, { operations: [crunch], worker: false });
  const job = await keylane.run(crunch, { file, ms: 1200 }, { timeoutMs: 60_000 });
  expect(job.status === 'succeeded' || /stalled/.test(job.error)).toBe(true);
  expect(fs.readFileSync(file, 'utf8').length).toBeLessThanOrEqual(6);
});

test.each(['handle', 'run'])('finishedAt is when %s has ended, not when it began', async (form) => {
  await t.stack.open();
  const work = async () => (await sleep(100), succeed({ endedAt: Date.now() }));
  const slow = (form === 'run' ? defineTask : defineOperation)({
    ...common,
    name: 'slow',
    [form]: work,
  });
  const job = await (await embed(t.stack, { operations: [slow] })).run(slow, {});
  expect(Date.parse(job.finishedAt)).toBeGreaterThanOrEqual(job.result.endedAt);
});

test('a short-lived process takes no lane, no task and no schedule', async () => {
  await t.stack.open();
  const run = jest.fn();
  const task = defineTask({ ...common, name: 'task', schedule: { cron: '* * * * * *' }, run });
  const keylane = await embed(t.stack, { operations: [task], worker: false });
  await expect(keylane.run(task, {}, { timeoutMs: 1200 })).rejects.toThrow(/still queued/);
  expect(run).not.toHaveBeenCalled();
  expect(
    await t.stack.sql(
      'select from keylane.lanes where epoch > 0 union all select from keylane.schedules',
    ),
  ).toEqual([]);
});
