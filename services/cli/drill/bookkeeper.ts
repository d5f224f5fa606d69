import type { OrderChangePage } from '../../../shared/features/shop/inventory/order-changes';
import { pause } from '../../../shared/platform/pacing/waits';
import type { Dice } from './dice';
import type { History } from './history';
import type { ModelLine } from './model-lines';
import { describeLines } from './model-lines';
import type { Action } from './shoppers';

const MAX_REST_MS = 500;

interface BookedOrder {
  id: string;
  status: string;
  lines: ModelLine[];
}

const describe = ({ status, lines }: BookedOrder): string => `${status} ${describeLines(lines)}`;

/** Follows the order changes through every fault with one cursor, as a finance system does. */
export class Bookkeeper {
  private readonly books = new Map<string, string>();
  private cursor = '';

  readonly action: Action = async (history, dice) => {
    await this.readPage(history, dice, dice.between(1, 300));
    await pause(dice.between(0, MAX_REST_MS));
  };

  /** Catches up, and names each order that the books do not have as it ended. */
  async judge(history: History, dice: Dice, orders: BookedOrder[]): Promise<string[]> {
    while (await this.readPage(history, dice, 1000));
    return orders
      .filter((order) => this.books.get(order.id) !== describe(order))
      .map(({ id }) => `the order changes missed the last change of order ${id}`);
  }

  /** Gives whether there is more to read. */
  private async readPage(history: History, dice: Dice, limit: number): Promise<boolean> {
    const call = { method: 'GET', path: `/v1/orders/changes?limit=${limit}&cursor=${this.cursor}` };
    const { body } = await history.sendUntilAnswered<OrderChangePage>(dice, call);
    for (const order of body.data) this.books.set(order.id, describe(order));
    this.cursor = body.nextCursor;
    return body.hasMore;
  }
}
