import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from '../../../../index';
import { setPaused } from '../../../../shared/engine/lanes/control';
import { passOverRemovedSchedules } from '../../../../shared/engine/schedules/upkeep';
import { embed, serve, stackPerTest } from '../../../support/stack';
import { until } from '../../../support/until';
import { group, noting, payTask } from '../../../support/payments';

const t = stackPerTest();
let calls;
beforeEach(async () => {
  calls = [];
  await t.stack.open();
});

const start = (operation, worker = true) =>
  embed(t.stack, { features: [], operations: [operation], worker });
const key = z.string();
const down = () => Promise.reject(new Error('down'));

test('a computed default stays the same in every attempt after a deploy', async () => {
  const before = z.object({ key, reference: z.string().default(() => randomUUID()) });
  const terms = { attempts: 3, backoffMs: 1 };
  const old = await start(payTask(calls, { ...terms, schema: before }), false);
  const { id } = await old.submit('pay', { key: 'a' });
  const schema = before.extend({ note: z.string().optional() });
  await (await start(payTask(calls, { ...terms, schema }, down))).wait(id);
  expect(new Set(calls.map(({ reference }) => reference)).size).toBe(1);
});

test('a job waits if a field that was sent has moved, and would be dropped', async () => {
  const before = z.object({ key, currency: z.string() });
  const old = await start(payTask(calls, { schema: before }), false);
  const { id } = await old.submit('pay', { key: 'a', currency: 'JPY' });
  const money = z.object({ currency: z.string() }).default({ currency: 'EUR' });
  const keylane = await start(payTask(calls, { schema: z.object({ key, money }) }));
  await until(async () => calls.length > 0 || !!(await keylane.job(id)).waitingFor?.error);
  expect(calls).toEqual([]);
});

test('a job runs when a transform moves a field that was sent', async () => {
  const before = z.object({ key, currency: z.string() });
  const old = await start(payTask(calls, { schema: before }), false);
  const { id } = await old.submit('pay', { key: 'a', currency: 'JPY' });
  const schema = before.transform(({ key, currency }) => ({ key, money: { currency } }));
  await (await start(payTask(calls, { schema }))).wait(id);
  expect(calls).toEqual([{ key: 'a', money: { currency: 'JPY' } }]);
});

test('a job runs when an enum has been widened to any text', async () => {
  const before = z.strictObject({ key, currency: z.enum(['EUR', 'USD']) });
  const old = await start(payTask(calls, { schema: before }), false);
  const { id } = await old.submit('pay', { key: 'a', currency: 'EUR' });
  const schema = z.strictObject({ key, currency: z.string() });
  const keylane = await start(payTask(calls, { schema }));
  await until(async () => expect(await keylane.job(id)).toMatchObject({ status: 'succeeded' }));
});

test('a job runs when a field that it did not send is gone, though a value has that name', async () => {
  const schema = z.strictObject({ key, method: z.string() });
  const before = schema.extend({ card: z.string().optional() });
  const old = await start(payTask(calls, { schema: before }), false);
  const { id } = await old.submit('pay', { key: 'a', method: 'card' });
  const keylane = await start(payTask(calls, { schema }));
  await until(async () => expect(await keylane.job(id)).toMatchObject({ status: 'succeeded' }));
});

describe('a job that failed before a deploy added a field with a default', () => {
  async function resubmitUnder(terms) {
    const old = await start(payTask(calls, { schema: z.object({ key }), attempts: 1 }, down));
    const failed = await old.run('pay', { key: 'a' });
    await old.close();
    const keylane = await start(payTask(calls, terms));
    const api = await serve(t.stack, keylane);
    const { id } = await api.accept(`/v1/jobs/${failed.id}/resubmit`, {});
    await until(async () => expect(await keylane.job(id)).toEqual(succeeded));
  }
  const succeeded = expect.objectContaining({ status: 'succeeded' });

  test('is resubmitted where group reads that field', () => resubmitUnder({ group }));

  test('is resubmitted where keys reads that field', () =>
    resubmitUnder({ keys: ({ tenant, key }) => `${tenant}:${key}` }));
});

test('a schedule goes on after a deploy changes its input while one run is due', async () => {
  const books = (field) =>
    noting('books', calls, {
      schema: z.strictObject({ [field]: z.string() }),
      schedule: { cron: '* * * * * *', input: { [field]: 'eu' } },
    });
  await setPaused(t.stack.stores.db, true);
  const old = await start(books('region'));
  await setPaused(t.stack.stores.db, true);
  await until(async () => (await t.stack.sql('select from keylane.timers')).length === 1);
  await old.close();
  await start(books('area'));
  await setPaused(t.stack.stores.db, false);
  await until(() => expect(calls).toContainEqual({ area: 'eu' }));
});

test('a schedule that was removed and is put back waits for its next time', async () => {
  const books = (terms) => noting('books', calls, { schema: z.object({}), ...terms });
  const yearly = { schedule: { cron: '0 0 1 7 *' } };
  const first = await start(books(yearly));
  const row = `keylane.schedules where type = 'books'`;
  await until(async () => (await t.stack.sql(`select from ${row}`)).length === 1);
  await first.close();
  // A worker without the schedule runs all through the year that passes here.
  const without = await start(books({}));
  await t.stack.sql(
    `update keylane.schedules set through = through - interval '1 year' where type = 'books'`,
  );
  await passOverRemovedSchedules.step(await t.stack.join({ operations: [books({})] }));
  await start(books(yearly));
  await without.close();
  await sleep(3000);
  expect(calls).toEqual([]);
});
