import { readDueTimers } from '../../../../shared/engine/timers/reads';
import { stackPerTest } from '../../../support/stack';

const t = stackPerTest();
afterEach(() => jest.restoreAllMocks());

test("a database whose clock is ahead makes no timer early, such as a hold's expiry", async () => {
  await t.stack.open();
  await t.stack.sql(`insert into keylane.timers (id, family, run_at, request)
    values (gen_random_uuid(), 'sales', now() - interval '1 second', '{}')`);
  const due = async () => (await readDueTimers(t.stack.stores.db, { name: 'sales' })).requests;
  expect(await due()).toHaveLength(1);
  const now = Date.now();
  jest.spyOn(Date, 'now').mockReturnValue(now - 5000);
  expect(await due()).toEqual([]);
});
