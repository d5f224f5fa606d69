import assert from 'node:assert/strict';
import { never } from '../../support/providers';
import { own, TOP_UP } from '../requests';
import { park } from './parking';

const isResting = { check: ({ failedAttempts, retryAt }) => failedAttempts === 1 && !!retryAt };
const isRunning = { check: ({ running }) => running === true };

/** Each task has a wallet of its own name, and a job behind it. */
export async function leaveUnderWay(r, { bank }) {
  bank.answer = ({ wallet }) =>
    ['running', 'toStop'].includes(wallet) ? never() : { status: 503 };
  for (const [wallet, type, state] of [
    ['rested', 'notify', isResting],
    ['resting', 'notify-hourly', isResting],
    ['running', 'notify', isRunning],
    ['toStop', 'notify', isRunning],
  ]) {
    await park(r, wallet, own(type), { wallet }, state);
    await park(r, `${wallet}Behind`, TOP_UP, { wallet });
  }
  await park(r, 'untriedTask', own('notify'), { wallet: 'running', topics: 'next' });
}

/** The dead worker's claim has not run out yet, so the cancel can only ask the task to stop. */
export async function tellOneToStop(r, { api }) {
  const { cancelled } = await api.accept(`/v1/jobs/${r.jobs.toStop.id}/cancel`);
  assert.equal(cancelled, null);
}
