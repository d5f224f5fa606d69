import type { Client } from 'pg';
import type { Pool } from './pool';

/** A validated request, with the ids that its rows will get. */
export interface Sale {
  jobId: string;
  orderId: string;
  type: 'purchase' | 'checkout';
  userId: string;
  lines: { sku: string; quantity: number }[];
  acceptedAt: string;
}

export interface Verdict {
  status: 'succeeded' | 'rejected';
  sequence: string;
}

export type Buy = (sale: Sale) => Promise<Verdict>;

export interface Stock {
  sku: string;
  available: number;
  sold: number;
  version?: number;
}

export interface Context {
  pool: Pool;
  redisUrls: string[];
}

export function outcomeOf({ orderId, type, userId, lines }: Sale, status: Verdict['status']) {
  if (status === 'rejected') return { reason: 'sold_out', sku: lines[0].sku, held: 0 };
  return {
    result: { orderId, status: 'confirmed', ...(type === 'checkout' && { userId, lines }) },
  };
}

// Every statement starts with the same parameters: those of the job's row, then the order's.
const record = (status: string, outcome: string, rest = '') => `
  insert into keylane.jobs (id, sequence, accepted_at, finished_at, type, key, keys, status, outcome)
  select $1::uuid, nextval('keylane.decisions'), $2::timestamptz, now(), $3::text, $4::text,
    $5::json, ${status}, ${outcome} ${rest}
  returning status, sequence`;

const TAKEN = 'exists (select from taken)';

const place = (lines: string) => `
  placed as (
    insert into keylane.orders (id, job_id, created_at, user_id, status)
    select $7::uuid, $1::uuid, now(), $8::text, 'confirmed' where ${TAKEN}
  ), listed as (
    insert into keylane.order_lines (order_id, position, quantity, sku, variant)
    select $7::uuid, ${lines}, '' from taken
  )`;

const PLACE_ONE = place('0, $10::integer, $9::text');
const RECORD_SUCCESS = record(`'succeeded'`, '$6::json', `where ${TAKEN}`);

const STATEMENTS = {
  sellIfAvailable: `
    with taken as (
      update keylane.stock set available = available - $10, sold = sold + $10
      where sku = $9 and variant = '' and available >= $10 returning 1
    ), ${PLACE_ONE}
    ${record(
      `case when ${TAKEN} then 'succeeded' else 'rejected' end`,
      `case when ${TAKEN} then $6::json else $11::json end`,
    )}`,
  sellAsRead: `
    with taken as (
      update keylane.stock set available = $11, sold = $12
      where sku = $9 and variant = '' returning 1
    ), ${PLACE_ONE} ${RECORD_SUCCESS}`,
  sellIfUnchanged: `
    with taken as (
      update keylane.stock set available = $11, sold = $12, version = version + 1
      where sku = $9 and variant = '' and version = $13 returning 1
    ), ${PLACE_ONE} ${RECORD_SUCCESS}`,
  sellLines: `
    with taken as (
      update keylane.stock s set available = available - l.quantity, sold = sold + l.quantity
      from unnest($9::text[], $10::integer[]) with ordinality l(sku, quantity, place)
      where s.sku = l.sku and variant = '' returning l.*
    ), ${place('place - 1, quantity, sku')} ${RECORD_SUCCESS}`,
  refuse: record(`'rejected'`, '$6::json'),
  refuseIfShort: record(
    `'rejected'`,
    '$6::json',
    `from keylane.stock where sku = $7 and variant = '' and available < $8`,
  ),
};

async function run(
  client: Client,
  name: keyof typeof STATEMENTS,
  sale: Sale,
  rest: unknown[],
): Promise<Verdict> {
  const keys = sale.lines.map(({ sku }) => `item:${sku}`);
  const selling = name.startsWith('sell');
  const values = [
    ...[sale.jobId, sale.acceptedAt, sale.type, keys[0]],
    keys.length > 1 ? JSON.stringify(keys) : null,
    JSON.stringify(outcomeOf(sale, selling ? 'succeeded' : 'rejected')),
    ...(selling ? [sale.orderId, sale.userId] : []),
    ...rest,
  ];
  return (await client.query({ name, text: STATEMENTS[name], values })).rows[0];
}

/** Decides and writes in one statement, which needs no other lock. */
export function sellIfAvailable(client: Client, sale: Sale): Promise<Verdict> {
  const [{ sku, quantity }] = sale.lines;
  const refusal = JSON.stringify(outcomeOf(sale, 'rejected'));
  return run(client, 'sellIfAvailable', sale, [sku, quantity, refusal]);
}

/** Needs no lock. Gives nothing if there is stock after all. */
export function refuseIfShort(client: Client, sale: Sale): Promise<Verdict | undefined> {
  return run(client, 'refuseIfShort', sale, [sale.lines[0].sku, sale.lines[0].quantity]);
}

/** Decides on stock that was read before, and writes. Gives nothing if its version has moved. */
export function settle(client: Client, sale: Sale, stock: Stock[]): Promise<Verdict> {
  const { lines } = sale;
  const enough = lines.every(({ sku, quantity }) =>
    stock.some((row) => row.sku === sku && row.available >= quantity),
  );
  if (!enough) return run(client, 'refuse', sale, []);
  if (lines.length > 1) {
    return run(client, 'sellLines', sale, [lines.map((l) => l.sku), lines.map((l) => l.quantity)]);
  }
  const [[{ sku, quantity }], [{ available, sold, version }]] = [lines, stock];
  const values = [sku, quantity, available - quantity, sold + quantity];
  return version === undefined
    ? run(client, 'sellAsRead', sale, values)
    : run(client, 'sellIfUnchanged', sale, [...values, version]);
}

/** Two round trips and no BEGIN. Right only while nobody else does the same. */
export async function readAndSettle(client: Client, sale: Sale): Promise<Verdict> {
  const text = `select * from keylane.stock where sku = $1 and variant = ''`;
  const { rows } = await client.query({ name: 'read', text, values: [sale.lines[0].sku] });
  return settle(client, sale, rows);
}
