import { migrateDatabase } from '../../shared/engine/stores/migrate';
import { families, readSettings } from '../../shared/features';
import { stackPerTest } from '../support/stack';

const t = stackPerTest();

test('a database at migration 021 can be migrated', async () => {
  await t.stack.open();
  // This is the signature that `followers` had at 021.
  await t.stack.stores.db.raw(`
    delete from keylane.migrations where name >= '022';
    drop function keylane.followers;
    create function keylane.followers(heads bigint[], want jsonb, paused integer[], lanes integer)
    returns table (entry bigint, after bigint[]) language plpgsql as 'begin end'`);

  const applied = await migrateDatabase(readSettings(t.stack.env), families, t.stack.log).catch(
    (error) => error.message.slice(-80),
  );
  expect(applied).toContain('022-claim-columns');
});
