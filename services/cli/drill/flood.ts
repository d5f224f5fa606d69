import { randomUUID } from 'node:crypto';
import type { JobView } from '../../../shared/engine/jobs/job';
import { pause } from '../../../shared/platform/pacing/waits';
import type { Dice } from './dice';
import type { History } from './history';

const SKU = 'console';
/** More than a lane holds before it parks a key's jobs in chunks. Two thirds of them must lose. */
const FLOOD = { lists: 9, perList: 1000, stock: 3000 };
const SENDERS = 3;
const RESEND_REST_MS = 100;

type Listed = (JobView & { repeat?: true }) | { status: number; code: string };

/** Sends the list, and then again those of its entries that were told to try again. */
async function buyInOneList(history: History, dice: Dice, list: number): Promise<void> {
  const sentAt = performance.now();
  let jobs = Array.from({ length: FLOOD.perList }, (_, index) => ({
    type: 'purchase',
    input: { sku: SKU, userId: `crowd-${list}-${index}`, quantity: 1 },
    idempotencyKey: randomUUID(),
  }));
  while (jobs.length > 0) {
    const call = { path: '/v1/jobs', body: { jobs } };
    const { body } = await history.sendUntilAnswered<{ data?: Listed[] }>(dice, call);
    const times = { sentAt, acknowledgedAt: performance.now(), acknowledgedOn: Date.now() };
    const answered = jobs;
    jobs = [];
    for (const [index, reply] of (body.data ?? []).entries()) {
      const job = answered[index] as (typeof jobs)[number];
      if ('id' in reply) {
        // It is the only thing in which two replies about one job may differ.
        delete reply.repeat;
        history.entries.push({ input: job.input, ...times, replies: [reply] });
      } else if (reply.status === 503 || reply.status === 429) jobs.push(job);
      else history.surprises.push(`An entry of a list: ${JSON.stringify(reply)}`);
    }
    history.retries += Number(jobs.length > 0);
    await pause(RESEND_REST_MS);
  }
}

/** A flash sale on one item. It resolves when every purchase has been accepted. */
export async function flood(history: History, dice: Dice): Promise<void> {
  const body = { sku: SKU, stock: FLOOD.stock };
  await history.submit(dice, { path: '/v1/items', body }, body);
  let lists = 0;
  const keepSending = async (): Promise<void> => {
    while (lists < FLOOD.lists) await buyInOneList(history, dice, (lists += 1));
  };
  await Promise.all(Array.from({ length: SENDERS }, keepSending));
}
