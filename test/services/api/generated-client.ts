// Compiled and run by openapi.test.ts, beside the types that it generates from the document.
import createClient from 'openapi-fetch';
import type { paths } from './keylane';

export async function sell(baseUrl: string, key: string): Promise<string> {
  const api = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });
  const params = { header: { Prefer: 'wait=30' } };
  const sku = 'generated';
  await api.POST('/v1/items', { params, body: { sku, stock: 1 } });
  // @ts-expect-error A purchase names its buyer.
  await api.POST('/v1/purchases', { body: { sku } });

  const told: string[] = [];
  for (const userId of ['ada', 'bo']) {
    const { data: job } = await api.POST('/v1/purchases', {
      params,
      body: { sku, userId, holdSeconds: 60 },
    });
    if (job?.status === 'succeeded') {
      const orderId: string = job.result.orderId;
      // @ts-expect-error A purchase's result has no rank.
      void job.result.rank;
      told.push(`order ${orderId}`);
    } else if (job?.status === 'rejected') {
      // @ts-expect-error That is a reason of another route.
      void (job.reason === 'wrong_code');
      if (job.reason === 'sold_out') told.push(`sold out, ${job.held.toFixed()} held`);
    }
  }
  return told.join('; ');
}
