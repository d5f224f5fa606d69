import type { Client } from 'pg';

/** The items of one run. No other run uses their SKUs. */
export interface Shelf {
  skus: string[];
  units: number;
}

export interface Audit {
  /** Units ordered beyond the stock. */
  oversold: number;
  /** Empty if the tables agree with each other and with what the clients were told. */
  faults: string[];
}

export async function stockShelf(db: Client, { skus, units }: Shelf): Promise<void> {
  await db.query(
    `with items as (insert into keylane.items (sku) select unnest($1::text[]) returning sku)
     insert into keylane.stock (sku, variant, position, total, available)
     select sku, '', 0, $2, $2 from items`,
    [skus, units],
  );
  await db.query('analyze keylane.items, keylane.stock');
}

export async function clearBooks(db: Client): Promise<void> {
  await db.query(
    'truncate keylane.items, keylane.stock, keylane.orders, keylane.order_lines, keylane.jobs',
  );
}

const COUNT = `
  with shelf as (select unnest($1::text[]) collate "C" as sku),
  lines as (select * from keylane.order_lines join shelf using (sku)),
  stock as (
    select total, available, sold, coalesce(units, 0) as units
    from keylane.stock join shelf using (sku)
    left join (select sku, sum(quantity) as units from lines group by sku) ordered using (sku))
  select * from
    (select sum(greatest(units - total, 0))::integer as oversold, sum(available)::float as unsold,
       count(*) filter (where sold <> units or available <> total - units)::integer as miscounted
     from stock) s,
    (select count(*)::integer as orders from keylane.orders
     where id in (select order_id from lines)) o,
    (select count(*) filter (where status = 'succeeded')::integer as succeeded,
       count(*) filter (where status = 'rejected')::integer as rejected
     from keylane.jobs where key in (select 'item:' || sku from shelf)) j`;

export function strayAnswers(answers: Record<string, number>): string[] {
  return Object.entries(answers)
    .filter(([status]) => status !== 'succeeded' && status !== 'rejected')
    .map(([status, count]) => `${count} answers were not final: ${status}`);
}

/** Compares stock, orders and outcome rows with each other and with the clients' answers. */
export async function checkBooks(
  db: Client,
  shelf: Shelf,
  answers: Record<string, number>,
): Promise<Audit> {
  const [books] = (await db.query(COUNT, [shelf.skus])).rows;
  const { succeeded = 0, rejected = 0 } = answers;
  const faults = [
    books.oversold > 0 && `${books.oversold} units were oversold`,
    books.miscounted > 0 && `${books.miscounted} stock rows disagree with their orders`,
    books.orders !== succeeded && `${books.orders} orders for ${succeeded} winners`,
    books.succeeded !== succeeded && `${books.succeeded} outcome rows for ${succeeded} winners`,
    books.rejected !== rejected && `${books.rejected} outcome rows for ${rejected} refusals`,
    rejected > 0 && books.unsold > 0 && `${rejected} were refused with ${books.unsold} units left`,
    ...strayAnswers(answers),
  ];
  return { oversold: books.oversold, faults: faults.filter((fault) => fault !== false) };
}

/** Fills the tables as earlier sales would have, with ids that sort before today's. */
export async function storeOrders(db: Client, count: number): Promise<void> {
  await db.query(
    `with past as (
       select n, (lpad(to_hex(n), 12, '0') || left(md5(n::text), 20))::uuid as id,
         'past-' || n % 100 as sku, now() - interval '1 day' as at
       from generate_series(1, $1::integer) n
     ), orders as (
       insert into keylane.orders (id, job_id, created_at, user_id, status)
       select id, id, at, 'user-' || n, 'confirmed' from past
     ), lines as (
       insert into keylane.order_lines (order_id, position, quantity, sku, variant)
       select id, 0, 1, sku, '' from past
     )
     insert into keylane.jobs (id, sequence, accepted_at, finished_at, type, key, status, outcome)
     select id, n, at, at, 'purchase', 'item:' || sku, 'succeeded',
       json_build_object('result', json_build_object('orderId', id, 'status', 'confirmed'))
     from past`,
    [count],
  );
  // Otherwise autovacuum and the writing of these pages would fall into somebody's run.
  await db.query('vacuum analyze keylane.orders, keylane.order_lines, keylane.jobs');
  await db.query('checkpoint');
}
