import type { Buy, Context, Outcome, Sale } from './sale';
import { LIMIT_REACHED, SOLD_OUT, won } from './sale';

/** The second statement takes its snapshot under the locks, so several processes may call this. */
const SELL_GROUP = `
  create or replace function sell_group(skus text[], sales json) returns json
  language plpgsql as $$
  declare
    others json;
  begin
    perform from stock where sku = any(skus) order by sku for no key update;
    with looked_up as materialized (
      select s.*, (select outcome from answers where key = s.key) as earlier,
        (select true from orders where sku = s.sku and user_id = s.buyer and status <> 'ended') as has
      from json_to_recordset(sales) as s(place integer, key text, sku text, buyer text, id uuid,
        expires timestamptz, success json)
    ), limited as (
      select *, earlier is null and has is null and row_number()
        over (partition by sku collate "C", buyer collate "C", earlier is null order by place) = 1 as may
      from looked_up
    ), decided as (
      select *, may and count(*) filter (where may) over (partition by sku collate "C" order by place)
        <= coalesce((select available from stock where sku = limited.sku), 0) as wins
      from limited
    ), told as (
      select *, coalesce(earlier, case when wins then success
        when may then '${JSON.stringify(SOLD_OUT)}'
        else '${JSON.stringify(LIMIT_REACHED)}' end) as outcome
      from decided
    ), taken as (
      update stock set available = available - units, held = held + units
      from (select sku, count(*) as units from told where wins group by sku) sold
      where stock.sku = any(skus) and stock.sku = sold.sku
    ), placed as (
      insert into orders (id, sku, user_id, expires_at)
      select id, sku, buyer, expires from told where wins
    ), answered as (
      insert into answers select key, sku, outcome from told where earlier is null
    )
    select json_object_agg(place, outcome) into others from told where not wins;
    return coalesce(others, '{}');
  end $$`;

interface Waiter {
  sale: Sale;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

/** Whatever arrives while one group is in PostgreSQL is the next. A group is one round trip. */
export async function groupCommit({ pool }: Context): Promise<Buy> {
  await pool.use((client) => client.query(SELL_GROUP));
  const unanswered = new Map<string, Promise<Outcome>>();
  const waiting: Waiter[] = [];
  let busy = false;

  async function commit(group: Waiter[]): Promise<void> {
    const sales = group.map(({ sale }, place) => {
      const { key, skus, userId: buyer, orderId: id, expiresAt: expires } = sale;
      return { place, key, sku: skus[0], buyer, id, expires, success: won(sale) };
    });
    const values = [[...new Set(sales.map(({ sku }) => sku))], JSON.stringify(sales)];
    const query = { name: 'group', text: 'select sell_group($1, $2) as others', values };
    try {
      const [{ others }] = (await pool.use((client) => client.query(query))).rows;
      group.forEach(({ resolve }, place) => resolve(others[place] ?? sales[place].success));
    } catch (error) {
      for (const { reject } of group) reject(error);
    }
    for (const { key } of sales) unanswered.delete(key);
  }

  async function drain(): Promise<void> {
    busy = true;
    while (waiting.length > 0) await commit(waiting.splice(0));
    busy = false;
  }

  return (sale) => {
    const answer =
      unanswered.get(sale.key) ??
      new Promise<Outcome>((resolve, reject) => waiting.push({ sale, resolve, reject }));
    unanswered.set(sale.key, answer);
    if (!busy) void drain();
    return answer;
  };
}
