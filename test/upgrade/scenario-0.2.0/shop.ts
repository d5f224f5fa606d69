import { HOUR_SECONDS, inDays, soon, SOON_SECONDS } from '../requests';

const ENTRANTS = ['ann', 'ben', 'cat', 'dan', 'eve'];

const join = (r, sku, userId, holdSeconds = HOUR_SECONDS) =>
  r.succeed(`/v1/items/${sku}/waitlist`, { userId, holdSeconds });

async function openDraw(r, sku, opensAt) {
  await r.succeed('/v1/items', { sku, stock: 1, opensAt });
  for (const userId of ENTRANTS) await join(r, sku, userId);
}

export async function open(r) {
  const stock = { cap: 50, mug: 9, pin: 9, lamp: 2, vase: 2, rare: 3, scarce: 3, tent: 3, seat: 1 };
  for (const [sku, units] of Object.entries(stock)) {
    await r.succeed('/v1/items', { sku, stock: units });
  }
  const variants = ['M', 'L'].map((name) => ({ name, stock: 5 }));
  await r.succeed('/v1/items', { sku: 'tee', variants, perUserLimit: 2 });
  await r.succeed('/v1/coupons', { code: 'save-10', quantity: 9 });
  await r.succeed('/v1/coupons/SAVE10/claims', { userId: 'ada' });

  const order = { sku: 'tee', variant: 'M', quantity: 2, userId: 'ada', coupon: 'SAVE10' };
  await r.run('bought', '/v1/purchases', order);
  await r.run('held', '/v1/purchases', { sku: 'tent', userId: 'bo', holdSeconds: HOUR_SECONDS });
  await r.run('vaseHeld', '/v1/purchases', {
    sku: 'vase',
    userId: 'bo',
    holdSeconds: HOUR_SECONDS,
  });

  await r.addToCart('di', { sku: 'tee', variant: 'L', quantity: 2 });
  await r.sendWithKey('cartAdd', '/v1/carts/di/items', { sku: 'mug' });
  await r.addToCart('ed', { sku: 'mug', quantity: 2 });
}

export async function fillLists(r, { api }) {
  await r.succeed('/v1/items', { sku: 'desk', stock: 1 });
  for (const userId of ['ann', 'ben']) await join(r, 'desk', userId);

  await openDraw(r, 'drawn', inDays(1));
  await api.run('/v1/items/drawn', { opensAt: null }, {}, 'PATCH');
  await openDraw(r, 'raffle', inDays(1));
}

/** The worker that decides these does not have the endpoint that takes their events. */
export async function claimCoupons(r) {
  for (const userId of ['bo', 'cy']) await r.succeed('/v1/coupons/SAVE10/claims', { userId });
}

/** Two holds, an offer and a draw, whose times come while no worker runs. */
export async function setDeadlines(r) {
  for (const name of ['shortHold', 'shortHoldWithQueuedConfirm']) {
    await r.run(name, '/v1/purchases', { sku: 'tent', userId: name, holdSeconds: SOON_SECONDS });
  }
  await join(r, 'seat', 'ann', SOON_SECONDS);
  for (const userId of ['ben', 'cat']) await join(r, 'seat', userId);
  await openDraw(r, 'opening', soon());
}
