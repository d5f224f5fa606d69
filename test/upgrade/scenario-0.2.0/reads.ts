const LISTS = ['desk', 'seat', 'drawn', 'raffle', 'opening'];

/** Route to the release's answer. */
export async function readEverything({ api, jobs, keyed, notes }) {
  const routes = new Set([
    ...['/v1/items', '/v1/coupons/SAVE10/claims', '/v1/carts/di', '/v1/carts/ed'],
    ...['/v1/parked', '/v1/scheduled-jobs', '/v1/jobs?status=failed'],
    ...['/v1/deliveries', '/v1/webhooks', '/v1/events?types=coupon.*'],
    ...LISTS.flatMap((sku) => [`/v1/items/${sku}/waitlist`, `/v1/items/${sku}/draws`]),
    ...['desk', 'seat', 'drawn'].map((sku) => `/v1/items/${sku}/waitlist?status=offered`),
    ...Object.values(notes.erasures).map((id) => `/v1/erasures/${id}`),
  ]);
  for (const job of [...Object.values(jobs), ...Object.values(keyed).map((it) => it.answer)]) {
    if (job.id) routes.add(`/v1/jobs/${job.id}`);
    if (job.result?.orderId) routes.add(`/v1/orders/${job.result.orderId}`);
  }
  const reads = {};
  for (const route of routes) reads[route] = await api.get(route);
  return reads;
}

/** Name to the `reference` that the schema's default gave a top-up, where the release shows it. */
export async function readReferences({ api, jobs }) {
  const references = {};
  for (const [name, { id, type }] of Object.entries(jobs)) {
    if (type !== 'top-up') continue;
    references[name] = (await api.get(`/v1/jobs/${id}/details`)).input?.reference;
  }
  return references;
}
