import type { TaskTerms } from '../../../shared/engine/operations/task';
import { OPERATIONS } from '../deployment/operations';
import type { Call } from '../history';
import type { Evidence } from './evidence';

/** A worker that stood still or lost a message this close to a call may have made the call late. */
const MISHAP_REACH_MS = 1000;
const BREAKER = { failures: 10, restMs: 1000 };

function isUndisturbed({ process, startedAt, stoppedAt }: Call): boolean {
  return !process.mishaps.some(
    ({ from, to }) => from <= stoppedAt + MISHAP_REACH_MS && to >= startedAt - MISHAP_REACH_MS,
  );
}

function inGroupOf({ job }: Call, calls: Call[]): Call[] {
  return calls.filter((other) => other.job.group === job.group);
}

/** `earlier` are the calls of the same type that started before this one. */
function* checkCall(call: Call, earlier: Call[], terms: TaskTerms): Iterable<string> {
  const { concurrency, groupConcurrency = Infinity, rateLimit, attempts } = terms;
  const { job, process, startedAt, attempt } = call;
  const running = earlier.filter(({ stoppedAt }) => stoppedAt > startedAt);
  if (attempt > attempts) yield `${job.id} had attempt ${attempt} of ${attempts}`;
  if (running.filter((other) => other.process === process).length >= concurrency)
    yield `${job.id} was called beyond its concurrency`;
  if (!isUndisturbed(call)) return;
  if (inGroupOf(call, running).filter(isUndisturbed).length >= groupConcurrency)
    yield `${job.id} was called beyond its groupConcurrency`;
  if (!rateLimit) return;
  const recent = earlier.filter((other) => other.startedAt > startedAt - rateLimit.perMs);
  const counted = rateLimit.perGroup ? inGroupOf(call, recent) : recent;
  if (counted.filter(isUndisturbed).length >= rateLimit.count)
    yield `${job.id} was called beyond its rateLimit`;
}

/** Once first attempts have failed on enough keys in a row, their worker leaves the callee alone. */
function* checkBreaker(call: Call, earlier: Call[]): Iterable<string> {
  const ended = inGroupOf(call, earlier)
    .filter(({ process, endedAt }) => process === call.process && endedAt < call.startedAt)
    .sort((a, b) => a.endedAt - b.endedAt);
  const keys = new Set<string | undefined>();
  const streak = ended.slice(ended.findLastIndex(({ result }) => result !== 'failed') + 1);
  const opener = streak.find(
    ({ job, attempt }) => attempt === 1 && keys.add(job.keys[0]).size === BREAKER.failures,
  );
  if (opener && call.startedAt < opener.endedAt + BREAKER.restMs - 1)
    yield `${call.job.id} was called while its breaker should have been open`;
}

export function* checkLimits({ history }: Evidence): Iterable<string> {
  const byType = new Map<string, Call[]>();
  for (const call of history.calls) {
    const earlier = byType.get(call.job.type) ?? [];
    yield* checkCall(call, earlier, OPERATIONS[call.job.type]?.task as TaskTerms);
    yield* checkBreaker(call, earlier);
    earlier.push(call);
    byType.set(call.job.type, earlier);
  }
}
