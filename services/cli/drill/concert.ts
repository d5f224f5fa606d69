import { randomUUID } from 'node:crypto';
import { pause } from '../../../shared/platform/pacing/waits';
import type { Dice } from './dice';
import type { Entry, History } from './history';
import type { ModelInput, ModelLine } from './model';
import type { ModelSeat } from './seat-model';
import type { Action } from './shoppers';
import { post } from './shoppers';

export const CONCERT_SKU = 'concert';

const sku = CONCERT_SKU;
const PATH = `/v1/items/${sku}`;
const PRESALE_CODE = 'FANCLUB';
const OPENS_AFTER_MS = 3000;
const ROWS = [
  { name: 'A', seats: 4 },
  { name: 'A', seats: 5, from: 5 },
  { name: 'B', seats: 7 },
];
const CHOICES = [['stalls'], ['floor'], ['stalls', 'floor'], ['floor', 'balcony']];
/** A batch looks past this many whom it cannot serve, so with no more it is never behind the model. */
const GOERS = 20;

function anySeat(dice: Dice): ModelSeat {
  return { row: dice.pick(['A', 'B']), seat: dice.between(1, 8) };
}

function anyLine(dice: Dice): ModelLine {
  if (dice.chance(25)) return { sku, variant: 'stalls', quantity: 1, seats: [anySeat(dice)] };
  const quantity = dice.between(1, 4);
  return { sku, variants: dice.pick(CHOICES), quantity, together: dice.chance(70) };
}

const anyGoer = (dice: Dice): string => `goer-${dice.between(1, GOERS)}`;

/** Pays for most orders. It gives every one up in the end, so that the hall never fills for good. */
async function payAndGiveUp(history: History, dice: Dice, entry: Entry): Promise<void> {
  const job = await history.outcome(dice, entry);
  const { orderId, lines } = (job?.status === 'succeeded' ? job.result : {}) as ModelInput;
  if (!orderId) return;
  const act = (verb: string, body: ModelInput = {}): Promise<Entry> =>
    post(history, dice, `/v1/orders/${orderId}/${verb}`, body, { orderId });
  if (dice.chance(70)) await act('confirm');
  const [line] = lines ?? [];
  if (line && dice.chance(50)) {
    const seats = line.seats?.slice(0, 1);
    await act('returns', { lines: [{ ...line, quantity: 1, seats, restock: dice.chance(90) }] });
  }
  await pause(dice.between(0, 200));
  await act('cancel', { restock: dice.chance(90) });
}

const buy: Action = async (history, dice) => {
  const terms = { userId: anyGoer(dice), holdSeconds: 1 };
  const coupon = dice.chance(40) ? PRESALE_CODE : undefined;
  if (coupon) {
    const claim = { userId: terms.userId };
    await post(history, dice, `/v1/coupons/${coupon}/claims`, claim, { code: coupon });
  }
  const second = { sku, variant: 'balcony', quantity: dice.between(1, 2) };
  const entry = await (dice.chance(30)
    ? post(history, dice, '/v1/checkouts', { ...terms, coupon, lines: [anyLine(dice), second] })
    : post(history, dice, '/v1/purchases', { ...terms, coupon, ...anyLine(dice) }));
  await payAndGiveUp(history, dice, entry);
};

const join: Action = async (history, dice) => {
  const quantity = dice.between(1, 4);
  const wish = { variants: dice.pick(CHOICES), quantity, minQuantity: dice.between(1, quantity) };
  const body = { ...wish, userId: anyGoer(dice), together: dice.chance(70), holdSeconds: 1 };
  await payAndGiveUp(history, dice, await post(history, dice, `${PATH}/waitlist`, body, { sku }));
};

const changeSupply: Action = (history, dice) => {
  const capacity = { capacity: dice.between(8, 20) };
  const seat = { variant: 'stalls', delta: dice.chance(85) ? 1 : -1, seats: [anySeat(dice)] };
  const standing = { variant: dice.pick(['floor', 'balcony']), delta: 1 };
  return dice.chance(30)
    ? history.submit(dice, { method: 'PATCH', path: PATH, body: capacity }, { sku, ...capacity })
    : post(history, dice, `${PATH}/adjustments`, dice.pick<ModelInput>([seat, standing]), { sku });
};

const importPastOrder: Action = async (history, dice) => {
  const lines = [{ sku, variant: 'floor', quantity: 1 }];
  const reference = dice.chance(20) ? 'repeated' : randomUUID();
  const body = { userId: anyGoer(dice), lines, reference, createdAt: '2024-05-01T09:00:00Z' };
  await payAndGiveUp(history, dice, await post(history, dice, '/v1/past-orders', body));
};

/** A show with seats and standing room under one capacity, a presale, and a list over its variants. */
export const concert = {
  async open(history: History, dice: Dice): Promise<void> {
    const now = Date.now();
    const item = {
      sku,
      variants: [
        { name: 'stalls', rows: ROWS },
        { name: 'floor', stock: 6 },
        { name: 'balcony', stock: 4 },
      ],
      capacity: 16,
      opensAt: new Date(now + OPENS_AFTER_MS).toISOString(),
      presale: { coupon: PRESALE_CODE, opensAt: new Date(now).toISOString() },
    };
    const coupon = { code: PRESALE_CODE, quantity: 1000 };
    await history.outcome(dice, await post(history, dice, '/v1/coupons', coupon));
    await history.outcome(dice, await post(history, dice, '/v1/items', item));
  },

  /** Otherwise each offer would lapse and pass on until the list was empty. */
  async close(history: History, dice: Dice): Promise<void> {
    await post(history, dice, `${PATH}/waitlist/clear`, {}, { sku });
  },

  action: ((history, dice) =>
    dice.pick([buy, buy, buy, join, join, changeSupply, importPastOrder])(history, dice)) as Action,
};
