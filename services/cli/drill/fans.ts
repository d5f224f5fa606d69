import { pause } from '../../../shared/platform/pacing/waits';
import type { Dice } from './dice';
import type { Entry, History } from './history';
import type { ModelInput } from './model';
import type { Action } from './shoppers';

export const LISTED_SKU = 'ticket';

const sku = LISTED_SKU;
const LIST = `/v1/items/${sku}/waitlist`;
const OPENS_AFTER_MS = 2500;
/** Fans come and go, so that the limit does not end the sale. */
const FANS_AT_A_TIME = 20;
const STEPS_PER_NEW_FAN = 4;

function post(history: History, dice: Dice, path: string, body: ModelInput): Promise<Entry> {
  return history.submit(dice, { path, body }, { sku, ...body });
}

/** People who enter an item's draw, join and leave its list, take its offers and try to buy past it. */
export class Fans {
  private steps = 0;

  async open(history: History, dice: Dice): Promise<void> {
    const opensAt = new Date(Date.now() + OPENS_AFTER_MS).toISOString();
    const item = { sku, stock: 6, perUserLimit: 3, opensAt };
    await history.outcome(dice, await post(history, dice, '/v1/items', item));
  }

  /** Otherwise each offer would lapse and pass on until the list was empty. */
  async close(history: History, dice: Dice): Promise<void> {
    await post(history, dice, `${LIST}/clear`, {});
  }

  readonly action: Action = (history, dice) => {
    const first = Math.floor((this.steps += 1) / STEPS_PER_NEW_FAN);
    const userId = `fan-${first + dice.between(1, FANS_AT_A_TIME)}`;
    const quantity = dice.between(1, 2);
    const join = async (): Promise<unknown> => {
      const entry = await post(history, dice, LIST, { userId, quantity, holdSeconds: 1 });
      const job = dice.chance(50) ? await history.outcome(dice, entry) : undefined;
      const orderId =
        job?.status === 'succeeded'
          ? job.result.orderId
          : job?.status === 'rejected' && job.orderId;
      if (typeof orderId !== 'string') return;
      await pause(dice.between(0, 300));
      const path = `/v1/orders/${orderId}/${dice.pick(['confirm', 'cancel'])}`;
      return history.submit(dice, { path, body: {} }, { orderId });
    };
    return dice.pick([
      ...[join, join, join, join],
      () => history.submit(dice, { method: 'DELETE', path: `${LIST}/${userId}` }, { sku, userId }),
      () => post(history, dice, '/v1/purchases', { sku, userId, quantity }),
      () => post(history, dice, `/v1/items/${sku}/adjustments`, { delta: dice.between(1, 5) }),
    ])();
  };
}
