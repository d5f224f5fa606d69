import type { Stores } from '../../engine/stores/stores';
import type { Sweep } from '../../engine/schedules/sweeps';
import { pruneSweep } from '../../engine/schedules/sweeps';
import { query } from '../../platform/postgres/connect';
import type { Prune } from '../../platform/postgres/prune';
import { openLog } from './log';

/** Deletes only from the start of the log, so that what is kept has no gaps. */
const deleteEvents: Prune = async (db, before, limit) => {
  const [pruned] = await query<{ count: number }>(
    db,
    `with oldest as (
       select position, bool_and(decided_at < ?) over (order by position) as due
       from keylane.event_batches where position is not null order by position limit ?
     ), gone as (
       delete from keylane.event_batches where position <= (select max(position) from oldest where due)
       returning position, decided_at)
     update keylane.event_log set pruned = greatest(pruned, (select max(position) from gone)),
       complete_after = greatest(complete_after, (select max(decided_at) from gone))
     where exists (select from gone) returning (select count(*)::integer from gone)`,
    [before, limit],
  );
  return pruned?.count ?? 0;
};

export const pruneEvents = pruneSweep('prune-events', deleteEvents);

/**
 * Gives positions to new events. Every reader does that too, but without this sweep the first
 * reader after a long time would have to number them all.
 */
export const numberEvents: Sweep<Stores> = {
  name: 'number-events',
  cron: '*/5 * * * * *',
  step: async ({ db }) => (await openLog(db)).behind,
};
