import { OPERATIONS } from '../deployment/operations';
import type { Evidence } from './evidence';

/** Promise 3. */
export function* checkKept({ history, database }: Evidence): Iterable<string> {
  const { records, table } = database;
  for (const [id, { job, mayBeLost, wasFailedByAdmin }] of history.sent) {
    const record = records.byId.get(id);
    const needsMore = record?.ending.status === 'succeeded' && OPERATIONS[job.type]?.afterCommit;
    if (mayBeLost) continue;
    if (!record) yield `${id} was accepted and has no outcome`;
    if (needsMore && !wasFailedByAdmin && !history.finished.has(id))
      yield `${id} never had its work after the commit`;
  }
  for (const id of table.rowOfJob.keys()) yield `${id} was left in the waiting table`;
  for (const { job } of database.timers) yield `${job.id} was left as a timer`;
}
