import { until } from '../../support/until';
import { sql } from '../fixture';
import { email, inDays, runAt } from '../requests';
import { untilDelivery } from './deliveries';
import { holdLock } from './parking';

export async function meetPeople(r, { api }) {
  for (const userId of ['yuri', 'zoe']) {
    await r.run(`${userId}Bought`, '/v1/purchases', { sku: 'cap', userId });
    await r.addToCart(userId, { sku: 'cap' });
  }
  await untilDelivery(api, r.jobs.yuriBought, ({ status }) => status === 'failed');
  await r.succeed('/v1/contacts', email('zoe'));
  await r.queue('zoeScheduled', '/v1/purchases', { sku: 'cap', userId: 'zoe' }, runAt(inDays(1)));
}

/** It has erased the orders and the jobs, and a locked row keeps it from events and deliveries. */
export async function stopOneHalfway(r, release) {
  await holdLock(release, `keylane.event_batches where events like '%yuri%'`);
  const { id } = await release.api.accept('/v1/erasures', { userId: 'yuri' });
  r.notes.erasures = { yuri: id };
  const atEvents = `select from keylane.erasures where step = 'events'`;
  await until(async () => (await sql(release.postgres.url, atEvents)).length === 1);
}

/** It must wait for a purchase in the paused lane. */
export async function requestAnother(r, { api }) {
  await r.queue('zoeQueued', '/v1/purchases', { sku: 'lamp', userId: 'zoe' });
  const { id } = await api.accept('/v1/erasures', { userId: 'zoe', ...email('zoe') });
  r.notes.erasures.zoe = id;
}
