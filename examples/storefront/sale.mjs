import { charge, refund } from './payments.mjs';
import { HOLD_SECONDS, SKU as sku } from './show.mjs';

const SHOW_KEPT_MS = 500;

/** The job's refusal as `{ reason }`, or `{}`. A failed job is nothing that a buyer can put right. */
function refusalOf(job) {
  if (job.status === 'failed') throw new Error(job.error);
  return job.status === 'rejected' ? { reason: job.reason } : {};
}

/** What a buyer can do. */
export class Sale {
  #keylane;
  #show;
  #readAt = 0;

  constructor(keylane) {
    this.#keylane = keylane;
  }

  /** Every page asks for this again and again, so they all share one read. */
  show() {
    if (Date.now() - this.#readAt > SHOW_KEPT_MS) {
      const { items } = this.#keylane;
      this.#readAt = Date.now();
      this.#show = Promise.all([items.get(sku), items.seats({ sku, variant: 'seated' })]).then(
        ([{ available, opensAt, variants }, { rows }]) => ({
          isPresale: Date.parse(opensAt) > Date.now(),
          available,
          standing: variants.find(({ name }) => name === 'standing').available,
          rows,
        }),
      );
    }
    return this.#show;
  }

  /** The buyer's hold and tickets, and a link on which their browser can watch the list. */
  async account(userId) {
    const orders = [];
    for await (const order of this.#keylane.orders.list.all({ sku, userId })) orders.push(order);
    const link = await this.#keylane.watches.create({ sku, userId });
    return {
      hold: orders.find(({ status }) => status === 'held'),
      tickets: orders.filter(({ status }) => status === 'confirmed'),
      listUrl: link.url,
    };
  }

  /** Does not wait for the outcome. The browser watches the job, so a long line holds up nothing here. */
  async hold(userId, { variant, seats, quantity, code, clickId }) {
    if (code) {
      // A buyer who has a claim already gets `limit_reached`, and spends the one that they have.
      const { reason } = refusalOf(await this.#keylane.coupons.claim({ code, userId }));
      if (reason && reason !== 'limit_reached') return { reason: 'wrong_code' };
    }
    const job = await this.#keylane.purchase(
      { sku, userId, variant, seats, quantity, coupon: code, holdSeconds: HOLD_SECONDS },
      { idempotencyKey: `${encodeURIComponent(userId)} ${clickId}`, wait: false },
    );
    return { jobUrl: (await this.#keylane.watches.create({ jobId: job.id })).url };
  }

  async pay(userId, { orderId, card }) {
    const order = await this.#keylane.orders.get(orderId);
    if (order.userId !== userId) return { reason: 'unknown_order' };
    if (order.status !== 'held') return order.status === 'confirmed' ? {} : { reason: 'expired' };
    const payment = await charge({ card, idempotencyKey: orderId });
    if (!payment.paid) return { reason: 'declined' };
    const refused = refusalOf(
      await this.#keylane.orders.confirm({ orderId, reference: payment.id }),
    );
    // The hold may have run out while the card was being charged.
    if (refused.reason) await refund(payment.id);
    return refused;
  }

  async release(userId, { orderId }) {
    const order = await this.#keylane.orders.get(orderId);
    if (order.userId !== userId) return { reason: 'unknown_order' };
    return refusalOf(await this.#keylane.orders.cancel({ orderId, ifStatus: 'held' }));
  }

  /** A group would rather sit than stand, and is not to be split up. */
  async join(userId, { quantity }) {
    const wish = { variants: ['seated', 'standing'], quantity, minQuantity: quantity };
    return refusalOf(
      await this.#keylane.waitlist.join({ sku, userId, ...wish, holdSeconds: HOLD_SECONDS }),
    );
  }

  async leave(userId) {
    return refusalOf(await this.#keylane.waitlist.leave({ sku, userId }));
  }
}
