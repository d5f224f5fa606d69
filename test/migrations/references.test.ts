import { Client } from 'pg';
import { migrations } from '../../migrations';
import { createDatabase } from '../support/stack';

const index = migrations.findIndex(({ name }) => name === '017-references');
let db;

beforeAll(async () => {
  db = new Client(await createDatabase('template0'));
  await db.connect();
  await db.query('create schema keylane');
  for (const { sql } of migrations.slice(0, index)) await db.query(sql);
  await db.query(`
    insert into keylane.items (sku) values ('counted'), ('mug'), ('tee');
    insert into keylane.stock (sku, variant, position, total, available, counted, counted_at) values
      ('counted', '', 0, 1, 1, 1, '2030-01-09Z'), ('mug', '', 0, 1, 1, null, null),
      ('tee', 'M', 0, 1, 1, null, null), ('tee', 'L', 1, 1, 1, null, null);
    insert into keylane.admin_changes (at, action, key, input, status) values
      ('2030-01-01Z', 'item.create', 'item:counted', '{}', 'succeeded'),
      ('2030-01-02Z', 'item.create', 'item:mug', '{}', 'succeeded'),
      ('2030-01-03Z', 'item.create', 'item:tee', '{}', 'succeeded'),
      ('2030-01-04Z', 'item.add-variant', 'item:tee', '{"name": "L"}', 'succeeded'),
      ('2030-01-05Z', 'item.create', 'item:mug', '{}', 'rejected'),
      ('2030-01-06Z', 'own', 'item:tee', '{"name": "\\u0000"}', 'succeeded');
    insert into keylane.orders (id, job_id, created_at, user_id, status, metadata)
    select id, id, now(), replace(buyer, '*', id::text), 'confirmed', '{"address": "1 Private Road"}'
    from (select gen_random_uuid() as id, unnest as buyer from unnest('{ada,erased:*,erased:x}'::text[])) o`);
  await db.query(migrations[index].sql);
});
afterAll(() => db.end());

test('stock that was never counted gets the time at which it was created', async () => {
  const { rows } = await db.query('select * from keylane.stock order by sku, position');
  expect(rows.map((row) => [row.sku, row.variant, row.counted_at?.getUTCDate()])).toEqual([
    ['counted', '', 9],
    ['mug', '', 2],
    ['tee', 'M', 3],
    ['tee', 'L', 4],
  ]);
});

test('erased orders lose the metadata that they took after their erasure', async () => {
  const { rows } = await db.query(
    'select user_id from keylane.orders where metadata is not null order by 1',
  );
  expect(rows).toEqual([{ user_id: 'ada' }, { user_id: 'erased:x' }]);
});
