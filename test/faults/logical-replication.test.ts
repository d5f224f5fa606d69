// Logical replication copies the rows of tables, and leaves every sequence at its start.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { findPostgresHome } from '../../services/cli/local/programs';
import { Command, keylane, ROOT } from '../support/command';
import { expectCleanAudit } from '../support/promises';
import { Stack, stackPerTest } from '../support/stack';
import { until } from '../support/until';

const t = stackPerTest();

/** Stands for the tables and sequences that later migrations may add. */
const LATER = `
  create table keylane."Later?" (
    small serial primary key, "Big Id" bigint generated always as identity, drawn bigint);
  create table keylane.never_used (id bigint generated always as identity primary key);
  create sequence keylane.unowned;
  create sequence public.of_the_user`;
const DRAW = `insert into keylane."Later\\?" (drawn) values (nextval('keylane.unowned'))
  returning small, "Big Id"::float8 as big, drawn::float8`;
const SEQUENCES = `select sequencename as name, coalesce(last_value, 0)::float8 as value
  from pg_sequences where schemaname = 'keylane'`;

function startReplicating(OLD_DATABASE_URL: string, DATABASE_URL: string): Promise<string> {
  const page = readFileSync(path.join(ROOT, 'docs/operating/backup.md'), 'utf8');
  const [, commands] = /## Move by logical replication\n[^]*?```sh\n([^]*?)```/.exec(page);
  const env = { OLD_DATABASE_URL, DATABASE_URL, PATH: `${findPostgresHome()}:${process.env.PATH}` };
  return new Command(['bash', '-ec', commands], { env }).succeeded();
}

test('after a move by logical replication, bind raises every sequence above the copied rows', async () => {
  const source = await t.stack.postgres({ config: ['wal_level=logical'] });
  const target = await t.stack.postgres();
  const old = await t.stack.adopt(new Stack()).open({ DATABASE_URL: source.url });
  await source.query(LATER);
  const [worker, oldApi] = [await old.workerProcess(), await old.apiProcess()];
  await oldApi.untilReady();
  const first = await oldApi.run('/v1/items', { sku: 'a', stock: 1 });
  await old.sql(DRAW);
  const [before] = await old.sql(DRAW);
  await Promise.all([worker.stop(), oldApi.process.stop()]);

  await startReplicating(source.url, target.url);
  const copying = `select from pg_subscription_rel where srsubstate <> 'r'`;
  await until(async () => (await target.query(copying)).length === 0);
  await target.query('drop subscription move');
  await t.stack.open({ ...old.env, DATABASE_URL: target.url });
  await expect(t.stack.join()).rejects.toThrow('keylane bind');
  expect(await keylane(['bind'], t.stack.env)).toMatchObject({ code: 0 });

  const [after] = await t.stack.sql(DRAW);
  expect(after).toMatchObject({ small: before.small + 1, big: before.big + 1 });
  expect(after.drawn).toBeGreaterThan(before.drawn);
  expect(await t.stack.sql(`select nextval('public.of_the_user')::integer`)).toEqual([
    { nextval: 1 },
  ]);

  await t.stack.worker();
  const api = await t.stack.api();
  const second = await api.run('/v1/items', { sku: 'b', stock: 1 });
  expect(second.status).toBe('succeeded');
  expect(second.sequence).toBeGreaterThan(first.sequence);
  await expectCleanAudit(t.stack);
});

test('bind never lowers a sequence', async () => {
  await t.stack.open();
  await t.stack.sql(LATER.replaceAll('?', '\\?'));
  await t.stack.sql(DRAW);
  await t.stack.sql(DRAW);
  await t.stack.sql(`delete from keylane."Later\\?" where small = 2`);
  await t.stack.sql(`select setval('keylane.unowned', 8e15::bigint)`);
  const before = await t.stack.sql(SEQUENCES);
  expect(await keylane(['bind'], t.stack.env)).toMatchObject({ code: 0 });
  const after = new Map((await t.stack.sql(SEQUENCES)).map(({ name, value }) => [name, value]));
  expect(before.filter(({ name, value }) => !(after.get(name) >= value))).toEqual([]);
});
