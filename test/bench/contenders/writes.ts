import type { Client } from 'pg';
import type { Pool } from './pool';
import type { Buy, Outcome, Sale } from './sale';
import { LIMIT_REACHED, SOLD_OUT, won } from './sale';

export interface Stock {
  sku: string;
  available: number;
  held: number;
  version: number;
}

const UNIQUE_VIOLATION = '23505';

/**
 * Adds the order and the answer to a statement that takes stock. $1 to $6 are those of `sell`. If
 * nothing is taken it stores the `refusal`, or without one writes nothing.
 */
export function selling(take: string, refusal?: Outcome): string {
  const taken = 'exists (select from taken)';
  const outcome = refusal
    ? `case when ${taken} then $3::json else '${JSON.stringify(refusal)}' end`
    : `$3::json where ${taken}`;
  return `
    with taken as (${take}), placed as (
      insert into orders (id, sku, user_id, expires_at)
      select $4::uuid, sku, $5::text, $6::timestamptz from taken
    ), answered as (
      insert into answers select $1::text, $2::text, ${outcome}
    )
    select * from taken limit 1`;
}

const TAKE = 'update stock set available = available - 1, held = held + 1';
const TAKE_AS_READ = 'update stock set available = $7, held = $8';

const STATEMENTS = {
  ifAvailable: selling(`${TAKE} where sku = $2 and available > 0 returning sku`, SOLD_OUT),
  asRead: selling(`${TAKE_AS_READ} where sku = $2 returning sku`),
  ifUnchanged: selling(
    `${TAKE_AS_READ}, version = version + 1 where sku = $2 and version = $9 returning sku`,
  ),
  lines: selling(`${TAKE} where sku = any($7) returning sku`),
};

/** Runs a statement made by `selling`, prepared under this name. Gives the row that it took. */
export async function sell(
  client: Client,
  name: string,
  text: string,
  sale: Sale,
  rest: unknown[],
) {
  const { key, skus, orderId, userId, expiresAt } = sale;
  const values = [key, skus[0], JSON.stringify(won(sale)), orderId, userId, expiresAt, ...rest];
  return (await client.query({ name, text, values })).rows[0];
}

async function run(client: Client, name: keyof typeof STATEMENTS, sale: Sale, ...rest: unknown[]) {
  return (await sell(client, name, STATEMENTS[name], sale, rest)) ? won(sale) : undefined;
}

/** Stores the refusal, unless the key has an answer already. Gives the one that stands. */
async function refuse(client: Client, { key, skus }: Sale, refusal: Outcome): Promise<Outcome> {
  const text = `insert into answers values ($1, $2, $3)
    on conflict (key) do update set key = excluded.key returning outcome`;
  const values = [key, skus[0], JSON.stringify(refusal)];
  return (await client.query({ name: 'refuse', text, values })).rows[0].outcome;
}

/** A repeat and a buyer's second try break a unique index, so a first try pays for no look-up. */
export function withRules(pool: Pool, buy: Buy): Buy {
  return (sale) =>
    buy(sale).catch((error) => {
      if (error.code !== UNIQUE_VIOLATION) throw error;
      return pool.use((client) => refuse(client, sale, LIMIT_REACHED));
    });
}

/** Decides and writes in one statement, which needs no other lock. */
export async function sellIfAvailable(client: Client, sale: Sale): Promise<Outcome> {
  return (await run(client, 'ifAvailable', sale)) ?? SOLD_OUT;
}

/** Needs no lock. Gives nothing if there is stock after all, or if the key has an answer. */
export async function refuseIfSoldOut(client: Client, { key, skus }: Sale) {
  const text = `insert into answers select $1, sku, $3 from stock where sku = $2 and available = 0
    on conflict do nothing`;
  const values = [key, skus[0], JSON.stringify(SOLD_OUT)];
  return (await client.query({ name: 'soldOut', text, values })).rowCount ? SOLD_OUT : undefined;
}

/** Decides on stock that was read before, and writes it in one statement. */
export function settle(client: Client, sale: Sale, stock: Stock[]): Promise<Outcome> {
  if (stock.length < sale.skus.length || stock.some(({ available }) => available === 0)) {
    return refuse(client, sale, SOLD_OUT);
  }
  const [{ available, held }] = stock;
  const written =
    stock.length > 1
      ? run(client, 'lines', sale, sale.skus)
      : run(client, 'asRead', sale, available - 1, held + 1);
  return written as Promise<Outcome>;
}

/** The same for one item. Gives nothing if its version has moved. */
export function settleIfUnchanged(client: Client, sale: Sale, stock: Stock[]) {
  if (!stock[0]?.available) return refuse(client, sale, SOLD_OUT);
  const [{ available, held, version }] = stock;
  return run(client, 'ifUnchanged', sale, available - 1, held + 1, version);
}

const READS = {
  read: 'select * from stock where sku = $1',
  lock: 'select * from stock where sku = $1 for no key update',
  lockAll: 'select * from stock where sku = any($1) order by sku for no key update',
};

export async function readStock(client: Client, { skus }: Sale, lock = false): Promise<Stock[]> {
  const name = skus.length > 1 ? 'lockAll' : lock ? 'lock' : 'read';
  const values = [skus.length > 1 ? skus : skus[0]];
  return (await client.query({ name, text: READS[name], values })).rows;
}

/** Two round trips and no BEGIN. Right only while nobody else does the same. */
export async function readAndSettle(client: Client, sale: Sale): Promise<Outcome> {
  return settle(client, sale, await readStock(client, sale));
}
