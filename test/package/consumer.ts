// Compiled, as CommonJS and as an ES module, against the installed package. It is never run.
import express from 'express';
import {
  createKeylane,
  defineOperation,
  identifier,
  reject,
  succeed,
  tableLedger,
  z,
} from 'keylane';
import type { Ledger } from 'keylane';
import { type } from 'arktype';
import * as v from 'valibot';
import { z as otherZod } from 'zod-other';
import { createClient } from 'keylane/client';

const schema = z.strictObject({ room: identifier, nights: z.int().default(1) });

export const simple = defineOperation({
  name: 'simple',
  schema,
  keys: ({ room }) => room.toLowerCase(),
  async handle(trx, { input }) {
    // @ts-expect-error The schema has no such field.
    void input.guest;
    if (!(await trx('rooms').where({ id: input.room }).first())) return reject('unknown_room');
    return succeed({ price: input.nights * 90 });
  },
});

const ledger: Ledger<Set<string>, { room: string }> = {
  load: async (_trx, jobs) => new Set(jobs.map(({ input }) => input.room)),
  write: (trx, free) =>
    trx('rooms')
      .whereIn('id', [...free])
      .update({ free: true }),
};

export const batched = defineOperation({
  name: 'batched',
  schema,
  keys: ({ room }) => [room],
  ledger,
  decide: (free, { input }) =>
    free.delete(input.room) ? succeed({ room: input.room }) : reject('taken'),
});

export const inline = defineOperation({
  name: 'inline',
  schema,
  keys: ({ room }) => room,
  ledger: {
    load: async (_trx, jobs) => ({ rooms: jobs.map(({ input }) => input.room) }),
    write: async (_trx, { rooms }) => rooms.length,
  },
  decide: ({ rooms }, { input }) => succeed({ turn: rooms.indexOf(input.room) }),
});

export async function onCall() {
  const { jobs, purchase } = createClient({ url: 'http://127.0.0.1', apiKey: 'key' });
  const job = await purchase({ sku: 'cap', userId: 1 });
  job.repeat satisfies true | undefined;
  (await jobs.resubmitMany({ group: 'acme', force: true })).resubmitted satisfies number;
  // @ts-expect-error A job that has failed cannot be cancelled.
  await jobs.cancelMany({ status: 'failed', all: true });
}

export async function embedded() {
  const keylane = await createKeylane({ operations: [simple, batched, inline] });
  express().use('/queue', keylane.router());
  // @ts-expect-error The room is missing.
  await keylane.run(simple, { nights: 2 });
  // @ts-expect-error The field is misspelt.
  await keylane.submit(batched, { room: 1, nigths: 2 });
  const job = await keylane.run(simple, { room: 7 });
  // @ts-expect-error Only a job that succeeded has a price.
  void job.result.price;
  if (job.status === 'succeeded') job.result.price satisfies number;
  // @ts-expect-error The result has no such field.
  if (job.status === 'succeeded') void job.result.cost;
  await keylane.run('purchase', { sku: 'cap', userId: 1 });
}

const fromOtherZod = defineOperation({
  name: 'other-zod',
  schema: otherZod.object({ room: otherZod.string(), late: otherZod.boolean().default(false) }),
  keys: ({ room }) => room,
  async handle(_trx, { client, input }) {
    const { rowCount } = await client.query('select');
    if (!rowCount) return reject('full', { until: new Date() });
    return input.late
      ? succeed({ kind: 'waiting' as const, place: 3 })
      : succeed({ kind: 'booked' as const, on: new Date(), price: 90n });
  },
});

const fromValibot = defineOperation({
  name: 'valibot',
  schema: v.object({ room: v.pipe(v.number(), v.transform(String)) }),
  keys: ({ room }) => room.toLowerCase(),
  ledger: tableLedger<{ free: boolean }, { room: string }>({
    table: 'rooms',
    ids: ({ room }) => room,
  }),
  decide: (rooms, { input }) => succeed({ free: rooms.get(input.room)?.free }),
});

const fromArkType = defineOperation({
  name: 'arktype',
  schema: type({ room: 'string' }),
  keys: ({ room }) => room.toLowerCase(),
  handle: async () => succeed(),
});

export async function inferred() {
  const keylane = await createKeylane({ operations: [fromOtherZod, fromValibot, fromArkType] });
  // @ts-expect-error The room is a number as it is sent.
  await keylane.run(fromValibot, { room: 'a' });
  // @ts-expect-error The room is missing.
  await keylane.run(fromArkType, {});
  const book = createClient({ url: '', apiKey: '' }).operation<typeof fromOtherZod>('other-zod');
  // @ts-expect-error The field is misspelt.
  await book({ room: 'a', lat: true });
  for (const job of [await keylane.run(fromOtherZod, { room: 'a' }), await book({ room: 'a' })]) {
    if (job.status === 'succeeded' && job.result.kind === 'booked')
      [job.result.on, job.result.price] satisfies string[];
    if (job.status === 'succeeded' && job.result.kind === 'waiting')
      job.result.place satisfies number;
    if (job.status === 'rejected' && job.reason === 'full') job.until satisfies string;
    // @ts-expect-error There is no such reason.
    if (job.status === 'rejected' && job.reason === 'ful') return;
  }
}

export async function overHttp() {
  const client = createClient({ url: '', apiKey: '' });
  const job = await client.purchase({ sku: 'cap', userId: 1 });
  job.status satisfies 'succeeded' | 'rejected' | 'failed';
  if (job.status === 'succeeded') job.result.orderId satisfies string;
  if (job.status === 'rejected' && job.reason === 'sold_out') job.held satisfies number;
  // @ts-expect-error There is no such reason.
  if (job.status === 'rejected' && job.reason === 'soldout') return;
  const accepted = await client.purchase({ sku: 'cap', userId: 1 }, { wait: false });
  if (accepted.status === 'queued') accepted.ahead satisfies number;
  // @ts-expect-error An item has stock or variants, not both.
  await client.items.create({ sku: 'cap', stock: 1, variants: [] });
  // @ts-expect-error Claims belong to a coupon.
  await client.coupons.claims();
  (await client.waitlist.list({ sku: 'cap' })).waiting satisfies number;
  const later = await client.purchase(
    { sku: 'cap', userId: 1 },
    { runAt: new Date(), wait: false },
  );
  (await client.jobs.cancel(later.id)).cancelled satisfies boolean | null;
  // @ts-expect-error A resubmission keeps the time of its original.
  await client.jobs.resubmit(later.id, { runAt: new Date() });
  for await (const item of client.items.list.all()) item.available satisfies number;
  const own = await client.operation<{ room: number }, { price: number }>('simple')({ room: 7 });
  if (own.status === 'succeeded') own.result.price satisfies number;
}
