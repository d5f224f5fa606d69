import { z } from 'zod';
import { defineOperation } from '../../../shared/engine/operations/operation';
import { succeed } from '../../../shared/engine/operations/outcome';
import { pause } from '../../../shared/platform/pacing/waits';
import { query } from '../../../shared/platform/postgres/connect';

// The drill's workers load this as a user's own operation: a handler that takes its time.
const LOOK_EVERY_MS = 200;

export const SLOW_TABLES = `create table public.slow_runs (job uuid not null);
  create table public.open_gates (opened_at timestamptz not null default now())`;

export const linger = defineOperation({
  name: 'errand.linger',
  schema: z.strictObject({ key: z.string(), ms: z.int(), waitsForGate: z.boolean() }),
  keys: ({ key }) => key,
  timeoutMs: 3_600_000,
  async handle(trx, { id, input: { ms, waitsForGate } }) {
    await query(trx, 'insert into slow_runs values (?)', [id]);
    await pause(ms);
    while (waitsForGate && (await query(trx, 'select from open_gates')).length === 0)
      await pause(LOOK_EVERY_MS);
    return succeed();
  },
});
