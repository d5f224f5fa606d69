import { until } from '../../support/until';
import { DEPOSIT, inDays, inSeconds, own, runAt, soon, SOON_SECONDS, TOP_UP } from '../requests';

async function subscribe(r, name, wallet, time) {
  const { result } = await r.succeed(own('subscribe'), { wallet, runAt: time });
  r.jobs[name] = await r.api.get(`/v1/jobs/${result.followUp}`);
}

export async function scheduleForLater(r) {
  await subscribe(r, 'laterFollowUp', 'yearly', inDays(1));
  await r.sendWithKey('later', TOP_UP, { wallet: 'saver' }, runAt(inDays(1)).headers);
}

/** These are due while no worker runs. */
export async function scheduleForSoon(r) {
  await subscribe(r, 'dueFollowUp', 'monthly', soon());
  // They are submitted in the reverse order of their times.
  await r.queue(
    'dueSecond',
    DEPOSIT,
    { wallet: 'due', cents: 1 },
    runAt(inSeconds(SOON_SECONDS + 1)),
  );
  await r.queue('dueFirst', TOP_UP, { wallet: 'due' }, runAt(soon()));
  const headers = { ...runAt(soon()).headers, 'keylane-expires-at': inSeconds(SOON_SECONDS + 1) };
  await r.queue('expiredTimer', DEPOSIT, { wallet: 'due', cents: 50 }, { headers });
}

/** A timer's row stays until its job is decided, so these two are in both stores. */
export async function sendToPausedLane(r, { api }) {
  const inRedis = async () =>
    (await api.get('/v1/lanes')).data.reduce((sum, { depth, parked }) => sum + depth - parked, 0);
  await until(async () => (await inRedis()) === 0);
  await api.accept('/v1/lanes/pause');
  const together = runAt(inSeconds(1));
  for (const name of ['copied', 'copiedAndCancelled']) {
    await r.queue(name, '/v1/purchases', { sku: 'lamp', userId: name }, together);
  }
  await until(async () => (await inRedis()) === 2);
}
