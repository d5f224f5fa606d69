import type { Sent } from '../history';
import { scriptOf } from '../jobs';
import type { Evidence } from './evidence';

type Decided = Evidence['decided'][number];

/** A withdrawn job ends out of turn, and so does one whose keys could not be found. */
function inTurn({ decided }: Evidence): Decided[] {
  return decided.filter(({ withdrawn, job }) => !withdrawn && !scriptOf(job).lookUpThrows);
}

/** Timers keep the order of their times. */
function mustPrecede(one: Sent, other: Sent): boolean {
  if (one.mayBeLost) return false;
  return (one.isTimer && other.isTimer ? one.sentAt : one.acceptedAt) < other.sentAt;
}

/** Promise 1. It holds for commits, for sequence numbers, and for the calls of tasks. */
export function* checkOrder(evidence: Evidence): Iterable<string> {
  const firstCalls = new Map(
    evidence.history.calls.toReversed().map((call) => [call.job.id, call]),
  );
  const earlierOn = new Map<string, Decided[]>();
  for (const each of inTurn(evidence)) {
    const { job, sent, sequence, at } = each;
    if (at < sent.sentAt) yield `${job.id} was decided before its time`;
    for (const key of scriptOf(job).keys) {
      const earlier = earlierOn.get(key) ?? [];
      const overtaker = earlier.find((other) => mustPrecede(sent, other.sent));
      const last = earlier.at(-1);
      if (overtaker) yield `${overtaker.job.id} overtook ${job.id} on ${key}`;
      if (last && last.sequence >= sequence)
        yield `${job.id} has a lower sequence than ${last.job.id} before it on ${key}`;
      if (last && (firstCalls.get(job.id)?.startedAt ?? Infinity) < last.at)
        yield `${job.id} was called before ${last.job.id} had ended on ${key}`;
      earlier.push(each);
      earlierOn.set(key, earlier);
    }
  }
}
