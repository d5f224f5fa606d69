import { isDeepStrictEqual } from 'node:util';
import { CANCELLED, EXPIRED, SUPERSEDED } from '../../../shared/engine/operations/outcome';
import { OPERATIONS } from '../deployment/operations';
import { scriptOf } from '../jobs';
import { KEY_REUSED } from '../postgres/records';
import { FAILED_BY_ADMIN } from '../postgres/withdrawals';
import type { Evidence } from './evidence';

type Decided = Evidence['decided'][number];

/** Nobody can tell a job that kills workers from one that was there when this many died. */
const DEATHS_THAT_CONVICT = 3;
/** Of those, this many may be the doing of one other job. That job is a suspect by then, and kept apart. */
const DEATHS_BY_LONE_KILLER = 2;

function wasUnlucky({ history }: Evidence, { job }: Decided): boolean {
  const causes = history.casualties.get(job.id) ?? [];
  const faults = causes.filter((cause) => cause === 'a fault').length;
  const killers = [...history.sent.values()].filter((sent) => scriptOf(sent.job).kills).length;
  const byKillers = Math.min(
    causes.length - faults,
    killers > 1 ? Infinity : DEATHS_BY_LONE_KILLER,
  );
  return faults + byKillers >= DEATHS_THAT_CONVICT;
}

function hasUsedItsAttempts({ history }: Evidence, { job }: Decided): boolean {
  const { attempts = 0, timeoutMs = 0 } = OPERATIONS[job.type]?.task ?? {};
  const failed = history.calls.filter(
    (call) =>
      call.job.id === job.id &&
      (call.result === 'failed' || call.stoppedAt >= call.startedAt + timeoutMs - 1),
  );
  return failed.length >= attempts;
}

function deservesToFail(evidence: Evidence, decided: Decided, error: string): boolean {
  const { job } = decided;
  const { kills, lookUpThrows, failures = 0, takesMs = 0 } = scriptOf(job);
  const { ledger, timeoutMs = Infinity } = OPERATIONS[job.type] ?? {};
  if (error.includes('workers')) return kills || wasUnlucky(evidence, decided);
  if (job.task) return hasUsedItsAttempts(evidence, decided);
  // A ledger's job gets a second chance, and a handler's does not.
  return lookUpThrows || takesMs > timeoutMs || failures > (ledger ? 1 : 0);
}

/** The next job on each of its keys is a task like it, unless that one was withdrawn. */
function hasSuccessor({ decided }: Evidence, task: Decided): boolean {
  const { type, keys } = task.job;
  const isAlike = ({ job }: Decided): boolean =>
    job.type === type && isDeepStrictEqual(job.keys, keys);
  const next = decided
    .slice(decided.indexOf(task) + 1)
    .find(({ job, withdrawn }) => !withdrawn && job.keys.some((key) => keys.includes(key)));
  const isWithdrawnSuccessor = (other: Decided): boolean =>
    other !== task && other.withdrawn === true && isAlike(other);
  return (next && isAlike(next)) || decided.some(isWithdrawnSuccessor);
}

function isDeserved(evidence: Evidence, decided: Decided): boolean | undefined {
  const { job, ending, sent, at } = decided;
  const hasSameKey = (other: Decided): boolean =>
    other !== decided && other.job.idempotency === job.idempotency && other.ending !== KEY_REUSED;
  if (ending === CANCELLED) return sent.wasCancelled;
  if (ending === FAILED_BY_ADMIN) return sent.wasFailedByAdmin;
  if (ending === EXPIRED) return at >= (job.expiresAt ?? Infinity);
  if (ending === KEY_REUSED)
    return job.idempotency !== undefined && evidence.decided.some(hasSameKey);
  if (ending === SUPERSEDED) return hasSuccessor(evidence, decided);
  return ending.status !== 'failed' || deservesToFail(evidence, decided, ending.error);
}

/** A job ends without success only for a reason of its own. */
export function* checkInnocence(evidence: Evidence): Iterable<string> {
  for (const each of evidence.decided)
    if (!isDeserved(evidence, each))
      yield `${each.job.id} did not deserve ${JSON.stringify(each.ending)}`;
}
