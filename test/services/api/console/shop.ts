import { defineOperation, succeed, z } from '../../../../index';
import { MailServer, Receiver, SIGNING_SECRET } from '../../../support/providers';
import { Stack } from '../../../support/stack';
import { until } from '../../../support/until';

/** One deployment for a file, with a mail server, a webhook endpoint and a `refund` that can break. */
export function sharedShop() {
  const shop = {
    stack: new Stack(),
    /** The accounts whose refunds have run, and those whose refunds throw. */
    refunded: [],
    broken: new Set(),

    /** Gives a failed refund that would now succeed. */
    async failedRefund(account) {
      shop.broken.add(account);
      const job = await shop.api.run('/v1/operations/refund', { account, amount: 25 });
      shop.broken.delete(account);
      return job;
    },

    /** Gives the webhook of a new coupon, once `isReady` holds of it. */
    async couponWebhook(code, isReady) {
      const { id } = await shop.api.run('/v1/coupons', { code, quantity: 1 });
      return shop.deliveryOf(id, isReady);
    },

    deliveryOf: (jobId, isReady) =>
      until(async () => {
        const [delivery] = (await shop.api.get(`/v1/deliveries?jobId=${jobId}`)).data;
        return isReady(delivery) && delivery;
      }),
  };
  shop.operations = [
    defineOperation({
      name: 'refund',
      schema: z.object({ account: z.string(), amount: z.int() }),
      keys: ({ account }) => `account:${account}`,
      async handle(_trx, { input: { account } }) {
        if (shop.broken.has(account)) throw new Error(`The bank refused ${account}`);
        shop.refunded.push(account);
        return succeed();
      },
    }),
  ];
  beforeAll(async () => {
    const { stack, operations } = shop;
    shop.mail = stack.adopt(await new MailServer().start());
    shop.hook = stack.adopt(await new Receiver().start());
    await stack.open({
      ...shop.mail.env,
      KEYLANE_WEBHOOK_ENDPOINTS: `erp ${shop.hook.url}/erp ${SIGNING_SECRET} coupon.created`,
    });
    await stack.worker({ operations });
    shop.api = await stack.api({ operations });
  });
  afterAll(() => shop.stack.stop());
  return shop;
}
