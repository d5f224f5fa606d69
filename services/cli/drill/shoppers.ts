import { randomUUID } from 'node:crypto';
import type { FinalJob } from '../../../shared/engine/jobs/job';
import { pause } from '../../../shared/platform/pacing/waits';
import type { Dice } from './dice';
import type { Entry, History } from './history';
import type { ModelInput, ModelLine } from './model';

const PLAIN_SKUS = ['cap', 'hoodie', 'poster', 'socks', 'vinyl'];
const SIZES = ['260', '270'];
/** One of either for each buyer. */
const COLOURS = ['jacket-blue', 'jacket-red'];
const COUPONS = ['EARLY', 'LAUNCH'];
const USERS = 400;

/** What one client does next. */
export type Action = (history: History, dice: Dice) => Promise<unknown>;

export function post(
  history: History,
  dice: Dice,
  path: string,
  body: ModelInput,
  inPath = {},
): Promise<Entry> {
  return history.submit(dice, { path, body }, { ...body, ...inPath });
}

function change(
  history: History,
  dice: Dice,
  [method, path]: [string, string],
  body: ModelInput,
  inPath: ModelInput,
): Promise<Entry> {
  return history.submit(dice, { method, path, body }, { ...body, ...inPath });
}

function anyUser(dice: Dice): string {
  return `user-${dice.between(1, USERS)}`;
}

function lineOf(dice: Dice, sku: string): ModelLine {
  return {
    sku,
    variant: sku === 'sneaker' ? dice.pick(SIZES) : undefined,
    quantity: dice.between(1, 2),
  };
}

function anyLine(dice: Dice): ModelLine {
  return lineOf(dice, dice.pick([...PLAIN_SKUS, 'sneaker']));
}

function severalLines(dice: Dice): ModelLine[] {
  const skus = new Set<string>();
  for (const count = dice.between(2, 3); skus.size < count;) skus.add(anyLine(dice).sku);
  return [...skus].map((sku) => lineOf(dice, sku));
}

export async function stockShop(history: History, dice: Dice): Promise<void> {
  const variants = SIZES.map((name) => ({ name, stock: 30 }));
  const entries = await Promise.all([
    ...PLAIN_SKUS.map((sku) => post(history, dice, '/v1/items', { sku, stock: 50 })),
    post(history, dice, '/v1/items', { sku: 'sneaker', variants, perUserLimit: 2 }),
    ...COLOURS.map((sku) =>
      post(history, dice, '/v1/items', { sku, stock: 200, perUserLimit: 1, limitGroup: 'jacket' }),
    ),
    ...COUPONS.map((code) => post(history, dice, '/v1/coupons', { code, quantity: 300 })),
  ]);
  for (const entry of entries) await history.outcome(dice, entry);
}

/** Several in a row without waiting for outcomes, so that their order is put to the test. */
const rush: Action = async (history, dice) => {
  const line = anyLine(dice);
  for (let left = dice.between(1, 6); left > 0; left -= 1) {
    await post(history, dice, '/v1/purchases', { ...line, userId: anyUser(dice) });
  }
};

/** For now or for later, and mostly cancelled at about the moment when it is decided. */
const buyAndRegret: Action = async (history, dice) => {
  const body = { ...anyLine(dice), userId: anyUser(dice) };
  const runAt = dice.chance(50) ? Date.now() + dice.between(0, 300) : undefined;
  const entry = await history.submit(dice, { path: '/v1/purchases', body }, body, { runAt });
  if (runAt) await pause(dice.between(0, 400));
  if (dice.chance(80)) await history.cancel(dice, entry);
};

const restock: Action = (history, dice) => {
  const { sku, variant } = anyLine(dice);
  const delta = dice.chance(15) ? -dice.between(1, 5) : dice.between(5, 25);
  return post(history, dice, `/v1/items/${sku}/adjustments`, { variant, delta }, { sku });
};

/** Often late, and so out of order, and sometimes below what is held. */
const count: Action = (history, dice) => {
  const { sku, variant } = anyLine(dice);
  const countedAt = new Date(Date.now() - dice.between(0, 3000)).toISOString();
  const body = { variant, unsold: dice.between(0, 60), countedAt };
  return change(history, dice, ['PUT', `/v1/items/${sku}/stock`], body, { sku });
};

const changeOffer: Action = (history, dice) => {
  const [sku, code, off] = [dice.pick(PLAIN_SKUS), dice.pick(COUPONS), dice.chance(10)];
  const size = { name: String(dice.between(270, 290)), stock: 1 };
  const terms = { disabled: off, quantity: dice.between(100, 2000) };
  return dice.pick([
    () => change(history, dice, ['PATCH', `/v1/items/${sku}`], { archived: off }, { sku }),
    () => change(history, dice, ['PATCH', `/v1/coupons/${code}`], terms, { code }),
    () => post(history, dice, '/v1/items/sneaker/variants', size, { sku: 'sneaker' }),
  ])();
};

/** One after the other: the colours share no key, so `sequence` would not tell who won a race. */
const buyBothColours: Action = async (history, dice) => {
  const userId = `colours-${randomUUID()}`;
  for (const sku of [dice.pick(COLOURS), dice.pick(COLOURS)]) {
    await history.outcome(dice, await post(history, dice, '/v1/purchases', { sku, userId }));
  }
};

const checkout: Action = (history, dice) =>
  post(history, dice, '/v1/checkouts', { userId: anyUser(dice), lines: severalLines(dice) });

/** Holds, dawdles past the deadline or not, and then confirms, cancels, extends, returns or walks away. */
const holdAndPay: Action = async (history, dice) => {
  const coupon = dice.chance(30) ? dice.pick(COUPONS) : undefined;
  const terms = { userId: anyUser(dice), holdSeconds: dice.between(1, 2), coupon };
  if (coupon) {
    const claim = { userId: terms.userId };
    await post(history, dice, `/v1/coupons/${coupon}/claims`, claim, { code: coupon });
  }
  const entry = await (dice.chance(40)
    ? post(history, dice, '/v1/checkouts', { ...terms, lines: severalLines(dice) })
    : post(history, dice, '/v1/purchases', { ...terms, ...anyLine(dice) }));
  const job = await history.outcome(dice, entry);
  if (job?.status !== 'succeeded') return;
  const orderId = job.result.orderId as string;
  for (let left = dice.between(0, 3); left > 0; left -= 1) {
    await pause(dice.between(0, 1200));
    const act = dice.pick(['confirm', 'confirm', 'cancel', 'extend', 'returns']);
    const { sku = '', variant } = entry.input.lines?.[0] ?? entry.input;
    const bodies: Record<string, ModelInput> = {
      cancel: { ifStatus: dice.chance(50) ? 'held' : undefined },
      extend: { holdSeconds: 2 },
      returns: { lines: [{ sku, variant, quantity: 1 }], restock: dice.chance(70) },
    };
    const body = bodies[act] ?? {};
    await post(history, dice, `/v1/orders/${orderId}/${act}`, body, { orderId });
  }
};

/** A double click, or a second checkout after one more line, while the first may be queued. */
const checkOutCartTwice: Action = async (history, dice) => {
  const userId = `cart-${randomUUID()}`;
  const lines = severalLines(dice).sort((a, b) => (a.sku < b.sku ? -1 : 1));
  const addsMore = dice.chance(50);
  const click = (added: ModelLine[]): Promise<Entry> =>
    post(history, dice, '/v1/checkouts', { userId }, { lines: added, cart: userId });
  for (const body of lines) {
    if (addsMore && body === lines.at(-1)) await click(lines.slice(0, -1));
    const headers = { 'Idempotency-Key': randomUUID() };
    await history.sendUntilAnswered(dice, { path: `/v1/carts/${userId}/items`, body, headers });
  }
  await Promise.all([click(lines), ...(addsMore ? [] : [click(lines)])]);
};

const useCoupon: Action = (history, dice) => {
  const code = dice.pick(COUPONS);
  const act = dice.pick(['claims', 'claims', 'redemptions']);
  return post(history, dice, `/v1/coupons/${code}/${act}`, { userId: anyUser(dice) }, { code });
};

/** Repeated to weigh them. */
export const SHOP_ACTIONS: Action[] = [
  ...[rush, rush, rush, rush, restock, restock, checkout, checkout],
  ...[holdAndPay, holdAndPay, checkOutCartTwice, useCoupon, useCoupon],
  ...[count, changeOffer, buyBothColours, buyAndRegret],
];

export function isShopJob({ type }: FinalJob): boolean {
  return !/^(verification|wallet|errand)\./.test(type);
}
