import { setTimeout as sleep } from 'node:timers/promises';
import { defineTask, z } from '../../../../index';
import { embed, stackPerTest } from '../../../support/stack';
import { gate, range, until } from '../../../support/until';

const t = stackPerTest();
const EVERY_SECOND = '* * * * * *';
const YEARLY = '0 0 1 1 *';
let runs;

beforeEach(async () => {
  runs = [];
  await t.stack.open();
});

function deploy(schedule, work = async () => undefined) {
  const task = defineTask({
    name: 'report',
    schema: z.object({ kind: z.string().default('plain') }),
    keys: () => 'report',
    attempts: 1,
    schedule,
    run: (job) => (runs.push(job), work()),
  });
  return embed(t.stack, { operations: [task] });
}

const row = async () =>
  (await t.stack.sql(`select * from keylane.schedules where type = 'report'`))[0];

/** Waits until the workers have dealt with this many more seconds. */
async function passSeconds(count) {
  const at = Date.now() + count * 1000;
  await until(
    async () =>
      (await t.stack.sql('select from keylane.schedules where through >= ?', [new Date(at)]))
        .length > 0,
  );
}

test('three workers run it once for each time, with its input, and go on after a failure', async () => {
  const schedule = { cron: EVERY_SECOND, input: { kind: 'daily' } };
  await Promise.all(range(3).map(() => deploy(schedule, () => Promise.reject(new Error('down')))));
  await until(() => runs.length >= 4);
  const seconds = runs.map(({ acceptedAt }) => Math.floor(acceptedAt / 1000));
  expect(new Set(seconds).size).toBe(seconds.length);
  expect(runs[0].input).toEqual({ kind: 'daily' });
});

test('a run that is still under way is not joined by another', async () => {
  const { open, opened } = gate();
  await deploy({ cron: EVERY_SECOND }, () => opened);
  await until(() => runs.length === 1);
  await passSeconds(2);
  const waiting = await t.stack.sql(`select jobs from keylane.waiting where type = 'report'`);
  open();
  expect(waiting).toEqual([{ jobs: 1 }]);
  await until(() => runs.length > 1);
});

test('after downtime it runs once, however many times were missed', async () => {
  const first = await deploy({ cron: YEARLY });
  await until(async () => (await row()) !== undefined);
  await first.close();
  expect(runs).toEqual([]);
  await t.stack.sql(
    `update keylane.schedules set through = now() - interval '5 years' where type = 'report'`,
  );
  await Promise.all(range(2).map(() => deploy({ cron: YEARLY })));
  await until(() => runs.length > 0);
  await passSeconds(1);
  expect(runs).toHaveLength(1);
});

test('a deploy that changes or removes the schedule takes effect', async () => {
  const yearly = await deploy({ cron: YEARLY });
  await until(async () => (await row()) !== undefined);
  await yearly.close();
  const often = await deploy({ cron: EVERY_SECOND });
  await until(() => runs.length > 0);
  await often.close();
  const { last_job_id: last } = await row();
  await deploy(undefined);
  await sleep(100);
  await passSeconds(1);
  expect((await row()).last_job_id).toBe(last);
});
