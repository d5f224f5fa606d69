import { pruneSweep } from '../../engine/schedules/sweeps';
import type { Database, Statement } from '../../platform/postgres/connect';
import { query, writeRows } from '../../platform/postgres/connect';
import { pruning } from '../../platform/postgres/prune';
import { HOUR_MS } from './allowances';
import type { LimitScope, SendRefusal } from './schemas';

export interface RefusedSend {
  /** The recipient's key. */
  recipient: string;
  reason: SendRefusal['reason'];
  scope?: LimitScope | null;
  /** As a keyed hash. */
  requester?: string | null;
  lastAt: Date;
}

/** One row for each recipient and reason, so that a flood of refused sends takes no more room. */
export function recordRefusals(refusals: RefusedSend[]): Statement[] {
  return writeRows(
    `insert into keylane.refused_sends (recipient, reason, scope, sends, last_at, requester)
     select recipient, reason, coalesce(scope, ''), count(*), max("lastAt"),
       (array_agg(requester order by "lastAt" desc))[1]
     from json_to_recordset(?) as r(recipient text, reason text, scope text, requester text, "lastAt" timestamptz)
     group by 1, 2, 3
     on conflict (recipient, reason, scope) do update set sends = refused_sends.sends + excluded.sends,
       last_at = excluded.last_at, requester = excluded.requester`,
    refusals,
  );
}

/** Newest first. */
export function findRefusals(
  db: Database,
  recipient: string,
): Promise<(RefusedSend & { sends: number })[]> {
  return query(
    db,
    `select recipient, reason, nullif(scope, '') as scope, requester, sends, last_at as "lastAt"
     from keylane.refused_sends where recipient = ? order by last_at desc`,
    [recipient],
  );
}

const deleteRefusals = pruning('keylane.refused_sends', 'last_at');

/**
 * The rows contain a requester's hash, so they are kept only for the hour in which its limit
 * counts.
 */
export const pruneRefusals = pruneSweep('prune-refused-sends', (db, _keptSince, limit) =>
  deleteRefusals(db, new Date(Date.now() - HOUR_MS), limit),
);
