// No worker runs any more, so all that is sent here stays in its lane.
import assert from 'node:assert/strict';
import {
  DEPOSIT,
  email,
  expiresAt,
  HOUR_SECONDS,
  linesOf,
  own,
  soon,
  TOP_UP,
  TRANSFER,
} from '../requests';

/** The lane of the lamp, which is the only one that has jobs in Redis so far. */
export async function keepOnePaused(_r, { api }) {
  for (const { name, depth, parked } of (await api.get('/v1/lanes')).data) {
    if (depth === parked) await api.accept(`/v1/lanes/${name}/resume`);
  }
}

export async function fillEverySet(r, { api }) {
  const confirm = r.orderRoute('shortHoldWithQueuedConfirm', 'confirm');
  const { acceptedAt } = await r.queue('confirmInTime', confirm);
  assert.ok(acceptedAt < r.jobs.shortHoldWithQueuedConfirm.result.expiresAt, 'Too slow; try again');

  await r.queue('join', '/v1/items/seat/waitlist', { userId: 'dan', holdSeconds: HOUR_SECONDS });
  await r.queue('cartCheckout', '/v1/checkouts', { userId: 'ed' });
  await r.addToCart('ed', { sku: 'mug' });
  await r.queue('send', '/v1/verifications', email('queued'));
  await r.queue('check', '/v1/verifications/check', { ...email('sent'), code: r.codes.email });
  await r.queue('queuedTask', own('notify'), { wallet: 'queued' });
  await r.queue('behindParked', TOP_UP, { wallet: 'locked', amount: 4 });

  // One envelope holds both.
  const jobs = [1, 2].map((amount) => ({ type: 'top-up', input: { wallet: 'listed', amount } }));
  [r.jobs.firstOfList, r.jobs.secondOfList] = (await api.accept('/v1/jobs', { jobs })).data;
}

/** Sends jobs of two kinds in turn. Those of the first kind go to the API whose clock is ahead. */
async function takeTurns(r, { api, apiAhead }, name, kinds) {
  for (let turn = 0; turn < 6; turn += 1) {
    const [route, input] = kinds[turn % 2];
    await r.queue(`${name}${turn}`, route, input, { api: turn % 2 ? api : apiAhead });
  }
  const [first, last] = [r.jobs[`${name}0`], r.jobs[`${name}5`]];
  assert.ok(last.acceptedAt < first.acceptedAt, 'Too slow; try again');
}

/** By their times, all jobs of the second kind came first. Only the marks give the true order. */
export async function alternate(r, release) {
  const purchase = (sku) => ['/v1/purchases', { sku, userId: 'ada' }];
  const checkout = (sku) => ['/v1/checkouts', { userId: 'bo', lines: linesOf(sku, 'cap') }];
  await takeTurns(r, release, 'rare', [purchase('rare'), checkout('rare')]);
  await takeTurns(r, release, 'scarce', [checkout('scarce'), purchase('scarce')]);

  await r.api.accept(DEPOSIT, { wallet: 'outflow', cents: 1 });
  await takeTurns(r, release, 'flow', [
    [DEPOSIT, { wallet: 'inflow', cents: 10 }],
    [TRANSFER, { from: 'inflow', to: 'outflow', cents: 9 }],
  ]);
}

/** Jobs that must not run when their turn comes. */
export async function withdraw(r, { api }) {
  const deposit = { wallet: 'untouched', cents: 1 };
  await r.queue('expiredInLane', DEPOSIT, deposit, expiresAt(soon()));
  await r.queue('cancelledInLane', DEPOSIT, deposit);
  for (const name of ['cancelledInLane', 'copiedAndCancelled']) {
    assert.equal((await api.accept(`/v1/jobs/${r.jobs[name].id}/cancel`)).cancelled, true);
  }
  await r.queue('toFail', DEPOSIT, deposit);
  for (const name of ['toFail', 'unknownToFail']) {
    await api.accept(`/v1/jobs/${r.jobs[name].id}/fail`);
  }
}

/** Leaves a second copy of a queued job and of a parked one. */
export async function repeat(r, { api }) {
  const request = ['twice', TOP_UP, { wallet: 'twice' }];
  await r.sendWithKey(...request);
  await r.sendWithKey(...request);
  const headers = { 'idempotency-key': 'stuck' };
  const { id } = await api.accept(DEPOSIT, { wallet: 'locked', cents: 1 }, headers);
  assert.equal(id, r.jobs.stuck.id);
}
