import { z } from 'zod';
import { defineOperation, succeed } from '../../../../index';
import { scheduleJobs } from '../../../../shared/engine/timers/writes';
import { sharedStack } from '../../../support/stack';
import { range, until } from '../../../support/until';

const note = defineOperation({
  name: 'note',
  schema: z.object({ keys: z.array(z.string()), n: z.int().default(0) }),
  keys: ({ keys }) => keys,
  ledger: { read: async () => ({}), changes: () => [] },
  decide: (_state, { input }) => succeed(input),
});

const t = sharedStack({ operations: [note] });

const decidedOn = async (key) =>
  t.stack.sql(
    `select (outcome->'result'->>'n')::integer as n, accepted_at from keylane.jobs
     where key = ? and status = 'succeeded' order by sequence`,
    [key],
  );

test('timers of one key or several join in order, accepted at their time, and leave no row', async () => {
  const runAt = Date.now() + 300;
  const jobs = range(30).map((n) => ({
    operation: note,
    input: { keys: n % 3 === 0 ? ['a', 'b'] : ['a'], n },
    runAt,
  }));
  for (const { sql, values } of scheduleJobs(jobs)) await t.stack.sql(sql, values);
  await until(async () => (await decidedOn('a')).length === 30);
  const decided = await decidedOn('a');
  expect(decided.map(({ n }) => n)).toEqual(range(30));
  expect(decided.filter((job) => job.accepted_at < runAt)).toEqual([]);
  expect(await t.stack.sql('select from keylane.timers')).toEqual([]);
});
