import assert from 'node:assert/strict';
import { sql } from '../fixture';
import { own, TOP_UP } from '../requests';
import { park } from './parking';

export async function failJobs(r, { postgres, bank }) {
  await sql(postgres.url, "alter table wallets add constraint closed check (id not like 'late%')");
  await r.run('failedTopUp', TOP_UP, { wallet: 'late', amount: 3 }, 'failed');
  const { id } = await r.run('resubmitted', TOP_UP, { wallet: 'later' }, 'failed');
  await sql(postgres.url, 'alter table wallets drop constraint closed');
  await r.run('resubmission', `/v1/jobs/${id}/resubmit`);

  bank.answer = () => ({ status: 503 });
  await r.run('failedTask', own('notify-once'), { wallet: 'late', topics: 'a,b' }, 'failed');
}

/** A checkout of this item is parked by now, so the purchase waits until an admin fails it. */
export async function failParkedJob(r, { api }) {
  await park(r, 'failedPurchase', '/v1/purchases', { sku: 'pin', userId: 'hal' });
  await api.accept(`/v1/jobs/${r.jobs.failedPurchase.id}/fail`);
  assert.equal((await api.settled(r.jobs.failedPurchase)).status, 'failed');
}
