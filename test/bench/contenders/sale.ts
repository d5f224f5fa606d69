import type { Pool } from './pool';

/** A validated request for a hold on one unit of each SKU. */
export interface Sale {
  /** Its Idempotency-Key. */
  key: string;
  orderId: string;
  userId: string;
  skus: string[];
  expiresAt: string;
}

export type Outcome =
  | { status: 'succeeded'; result: { orderId: string; status: 'held'; expiresAt: string } }
  | { status: 'rejected'; reason: string };

export type Buy = (sale: Sale) => Promise<Outcome>;

export interface Context {
  pool: Pool;
  databaseUrl: string;
  redisUrls: string[];
}

export const SOLD_OUT: Outcome = { status: 'rejected', reason: 'sold_out' };
export const LIMIT_REACHED: Outcome = { status: 'rejected', reason: 'limit_reached' };

export function won({ orderId, expiresAt }: Pick<Sale, 'orderId' | 'expiresAt'>): Outcome {
  return { status: 'succeeded', result: { orderId, status: 'held', expiresAt } };
}

/**
 * The least that the sale needs, which is less than Keylane's own tables hold. The role has the name
 * of Keylane's schema, which would otherwise come first on the search path.
 */
export const TABLES = `
  set search_path = public;
  do $$ begin execute format('alter database %I set search_path = public', current_database()); end $$;

  create table stock (
    sku text collate "C" primary key,
    available integer not null,
    held integer not null default 0,
    version integer not null default 0
  ) with (fillfactor = 70);

  create table units (sku text collate "C", number integer, primary key (sku, number));

  create table orders (
    id uuid,
    sku text collate "C",
    user_id text collate "C" not null,
    status text not null default 'held',
    expires_at timestamptz,
    primary key (id, sku)
  );
  create unique index one_a_buyer on orders (sku, user_id) where status <> 'ended';
  create index holds_due on orders (expires_at) where status = 'held';

  create table answers (key text collate "C" primary key, sku text not null, outcome json not null)`;
