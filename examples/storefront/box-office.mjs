import { HALL, HOLD_SECONDS, PRESALE_CODE, SKU as sku } from './show.mjs';

const DAY_MS = 86_400_000;
const CROWD = { buyers: 60, waiting: 2 };

/** What the promoter does, and a crowd to try the sale with. */
export class BoxOffice {
  #keylane;
  #crowdOrders = [];

  constructor(keylane) {
    this.#keylane = keylane;
  }

  /** Both are refused with `already_exists` from the second time on, so a restart changes nothing. */
  async announce() {
    await this.#keylane.coupons.create({ code: PRESALE_CODE, quantity: 10 });
    await this.#keylane.items.create({
      sku,
      ...HALL,
      opensAt: new Date(Date.now() + DAY_MS),
      presale: { coupon: PRESALE_CODE, opensAt: new Date() },
    });
  }

  async open() {
    await this.#keylane.items.change({ sku, opensAt: null });
  }

  /** Couples buy at once until the hall is full, and some who missed out join the list. */
  async sendCrowd() {
    await this.open();
    const { purchase, waitlist } = this.#keylane;
    const fan = (quantity) => ({
      sku,
      userId: `fan-${crypto.randomUUID()}`,
      variants: ['seated', 'standing'],
      quantity,
    });
    const jobs = await Promise.all(Array.from({ length: CROWD.buyers }, () => purchase(fan(2))));
    this.#crowdOrders.push(...jobs.flatMap(({ result }) => result?.orderId ?? []));
    // One ticket may be left, which no couple could use.
    await purchase(fan(1));
    for (let count = 0; count < CROWD.waiting; count += 1) {
      await waitlist.join({ ...fan(2), holdSeconds: HOLD_SECONDS });
    }
  }

  async refundCouple() {
    const orderId = this.#crowdOrders.shift();
    if (orderId) await this.#keylane.orders.cancel({ orderId, reference: `refund-${orderId}` });
  }

  async clearList() {
    await this.#keylane.waitlist.clear({ sku });
  }
}
