import type { History, Sent } from '../history';
import type { Database } from '../postgres/database';
import type { JobRecord } from '../postgres/records';

/** All that a check may look at, once a seed is over. */
export interface Evidence {
  history: History;
  database: Database;
  /** The jobs that callers sent and that have ended, in the order of their commits. */
  decided: (JobRecord & { sent: Sent })[];
}

/** Gives what it finds wrong. */
export type Check = (evidence: Evidence) => Iterable<string>;

export function gatherEvidence({ history, database }: Omit<Evidence, 'decided'>): Evidence {
  const decided = [...database.records.byId.values()].flatMap((record) => {
    const sent = history.sent.get(record.job.id);
    return sent ? { ...record, sent } : [];
  });
  return { history, database, decided };
}
