import type { CallTally } from '../contenders/tasks/callers';
import type { Run } from '../report/results';
import { perRequest } from '../report/results';
import { metered } from '../rig/meter';
import type { Rig } from '../rig/rig';
import type { Setup, Stand } from '../rig/stand';

const KEYS = 1000;
const RECORDED = `select count(*) from keylane.jobs where key <> 'long' and status = 'succeeded'`;

async function recorded({ db }: Stand): Promise<number> {
  return Number((await db.query(RECORDED)).rows[0].count);
}

/** One run of 20 ms calls over many keys, beside `setup.queued` calls on one more. */
export async function runTasks(rig: Rig, setup: Setup, seconds: number): Promise<Run> {
  const stand = await rig.wake(setup);
  const [queue] = stand.apis;
  const { ours } = stand.contender;

  /** Keylane also stores each outcome, a moment after the call has ended. */
  async function call(keys: number, length: number): Promise<CallTally> {
    const before = ours && (await recorded(stand));
    const tally = await queue.call<CallTally>('keepCalling', { keys, seconds: length });
    if (ours) await stand.until(`(${RECORDED}) = ${Number(before) + tally.calls}`);
    return tally;
  }

  // The calls that come right behind the long line wait longest, and no timed run would show it.
  const behindBurstMs = await stand.once('tasks', async () => {
    await call(KEYS, seconds);
    if (!setup.queued) return undefined;
    await queue.call('queueOnOneKey', setup.queued);
    return (await call(KEYS, seconds / 10)).p99;
  });
  await call(Number(setup.concurrency), seconds / 10);
  const [tally, usage] = await metered(rig.pidsOf(stand), () => call(KEYS, seconds));
  const { rate, calls, p50, p99, faults, longKeyCalls } = tally;
  return {
    rate,
    p50,
    p99,
    ...perRequest(usage, calls),
    oversold: 0,
    faults,
    answers: { succeeded: calls },
    figures: setup.queued ? { longKeyCalls, behindBurstMs } : {},
  };
}
