import { audit } from '../../shared/audit/audit';
import { routeOfId } from '../../shared/jobs/ids';
import { laneName } from '../../shared/lanes/lanes';
import { range } from './until';

export async function expectCleanAudit(stack) {
  const verdicts = await audit(stack.stores);
  expect(verdicts.filter(({ violations }) => violations > 0)).toEqual([]);
}

/** Queues one purchase after another, each sent once the one before is accepted. */
export async function buyInTurn(api, sku, count) {
  const jobs = [];
  for (const n of range(count)) jobs.push(await api.accept('/v1/purchases', { sku, userId: n }));
  return jobs;
}

/** The first `winners` jobs succeeded, the rest found none left, and all in the order given. */
export async function expectFirstToWin(api, queued, winners) {
  const jobs = [];
  for (const job of queued) jobs.push(await api.settled(job));
  expect(jobs.map((job) => job.reason ?? job.status)).toEqual(
    jobs.map((_, index) => (index < winners ? 'succeeded' : 'sold_out')),
  );
  const sequences = jobs.map((job) => job.sequence);
  expect(sequences).toEqual(sequences.toSorted((a, b) => a - b));
  return jobs;
}

/** The lane of a job, among the default four. */
export function laneOf({ id }) {
  return laneName(routeOfId(id), 4);
}

export async function laneStatus(api, job) {
  return (await lanesOf(api)).find(({ name }) => name === laneOf(job));
}

export async function lanesOf(api) {
  return (await api.get('/v1/lanes')).data;
}
