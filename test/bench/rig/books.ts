import type { Client } from 'pg';

/** The items of one run. No other run uses their SKUs. */
export interface Shelf {
  skus: string[];
  units: number;
  /** For plain purchases. Otherwise a buyer may have one of each, and every order is a hold. */
  plain?: boolean;
  /** In place of one. */
  limit?: number;
}

export interface Audit {
  /** Units ordered beyond the stock. */
  oversold: number;
  /** Empty if the tables agree with each other and with what the clients were told. */
  faults: string[];
}

/** Where a contender keeps its books. Each statement may read `shelf (sku, units, limit)`. */
interface Books {
  /** Puts the shelf on sale. */
  fill: string;
  /** sku, available, taken */
  stock: string;
  /** id, sku, user_id, quantity, held */
  orders: string;
  /** sku, status */
  outcomes: string;
}

const rival: Books = {
  fill: 'insert into stock (sku, available) select sku, units from shelf',
  stock: 'select sku, available, held as taken from stock',
  orders: `select id, sku, user_id, 1 as quantity, status = 'held' and expires_at > now() as held
    from orders`,
  outcomes: `select sku, outcome->>'status' as status from answers`,
};

const keylane: Books = {
  fill: `, items as (insert into keylane.items (sku, per_user_limit) select sku, "limit" from shelf)
    insert into keylane.stock (sku, variant, position, total, available)
    select sku, '', 0, units, units from shelf`,
  stock: 'select sku, available, held + sold as taken from keylane.stock',
  orders: `select id, sku, user_id, quantity, status = 'held' and expires_at > now() as held
    from keylane.orders join keylane.order_lines on order_id = id`,
  // The time leaves out a history that a workload has stored.
  outcomes: `select split_part(key, ':', 2) as sku, status from keylane.jobs
    where finished_at > now() - interval '1 hour'`,
};

const BOOKS = {
  rival,
  keylane,
  units: {
    ...rival,
    fill: 'insert into units select sku, generate_series(1, units) from shelf',
    stock: `select sku, count(number) as available, units - count(number) as taken
      from shelf left join units using (sku) group by sku, shelf.units`,
  },
  /** An own operation works on the rivals' tables, and Keylane keeps its outcomes. */
  own: { ...rival, outcomes: keylane.outcomes },
};
export type BooksName = keyof typeof BOOKS;

/** What sales add to. A checkout need not have them all. */
const SALE_TABLES = [
  ...['stock', 'units', 'orders', 'answers'].map((table) => `public.${table}`),
  ...['keylane.taken_seats', 'keylane.order_changes'],
  ...['items', 'stock', 'stock_moves', 'orders', 'order_lines', 'holdings', 'jobs', 'timers'].map(
    (table) => `keylane.${table}`,
  ),
];

function onShelf(db: Client, { skus, units, plain, limit = 1 }: Shelf, statement: string) {
  const shelf = `with shelf as (
    select unnest($1::text[]) collate "C" as sku, $2::integer as units, $3::integer as "limit")`;
  return db.query(`${shelf} ${statement}`, [skus, units, plain ? null : limit]);
}

export async function stockShelf(db: Client, books: BooksName, shelf: Shelf): Promise<void> {
  await onShelf(db, shelf, BOOKS[books].fill);
  await db.query(books === 'keylane' ? 'analyze keylane.items, keylane.stock' : 'analyze stock');
}

export async function clearBooks(db: Client): Promise<void> {
  const { rows } = await db.query(
    'select name from unnest($1::text[]) name where pg_relation_size(to_regclass(name)) > 0',
    [SALE_TABLES],
  );
  if (rows.length > 0) await db.query(`truncate ${rows.map(({ name }) => name)} cascade`);
}

const count = ({ stock, orders, outcomes }: Books) => `,
  lines as materialized (select * from (${orders}) o where sku = any($1)),
  stocked as (
    select units, available, taken, coalesce(ordered, 0) as ordered
    from shelf left join (${stock}) s using (sku)
    left join (select sku, sum(quantity) as ordered from lines group by sku) l using (sku))
  select * from
    (select sum(greatest(ordered - units, 0))::integer as oversold, sum(available)::float as unsold,
       count(*) filter (where (taken, available) is distinct from (ordered, units - ordered))::integer
         as miscounted
     from stocked) s,
    (select count(distinct id)::integer as orders, count(*) filter (where not held)::integer as unheld
     from lines) o,
    (select count(*)::integer as greedy
     from (select from lines group by sku, user_id having sum(quantity) > $3) g) g,
    (select count(*) filter (where status = 'succeeded')::integer as succeeded,
       count(*) filter (where status = 'rejected')::integer as rejected
     from (${outcomes}) o where sku in (select sku from shelf)) j`;

export function strayAnswers(answers: Record<string, number>): string[] {
  return Object.entries(answers)
    .filter(([answer]) => !['succeeded', 'sold_out', 'limit_reached'].includes(answer))
    .map(([answer, count]) => `${count} answers were neither a win nor a refusal: ${answer}`);
}

/** Compares stock, orders and outcome rows with each other and with the clients' answers. */
export async function checkBooks(
  db: Client,
  name: BooksName,
  shelf: Shelf,
  answers: Record<string, number>,
): Promise<Audit> {
  const [books] = (await onShelf(db, shelf, count(BOOKS[name]))).rows;
  const { succeeded = 0, sold_out: soldOut = 0, limit_reached: limited = 0 } = answers;
  const rejected = soldOut + limited;
  const faults = [
    books.oversold > 0 && `${books.oversold} units were oversold`,
    books.miscounted > 0 && `${books.miscounted} stock rows disagree with their orders`,
    books.greedy > 0 && `${books.greedy} buyers are over the limit`,
    !shelf.plain && books.unheld > 0 && `${books.unheld} orders are not holds`,
    books.orders !== succeeded && `${books.orders} orders for ${succeeded} winners`,
    books.succeeded !== succeeded && `${books.succeeded} outcome rows for ${succeeded} winners`,
    books.rejected !== rejected && `${books.rejected} outcome rows for ${rejected} refusals`,
    soldOut > 0 && books.unsold > 0 && `${soldOut} were refused with ${books.unsold} units left`,
    ...strayAnswers(answers),
  ];
  return { oversold: books.oversold, faults: faults.filter((fault) => fault !== false) };
}
