import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import type { Buy, Context } from './sale';
import { LIMIT_REACHED, SOLD_OUT, won } from './sale';

const UNWRITTEN = 'unwritten';
const MAX_ROWS = 2000;
/** Lets rows gather, so that writing them takes little from the sale. */
const REST_MS = 50;

/** Gives nothing while Redis does not have the item's stock. */
const SELL = `
  local answer, stock, buyers, unwritten = unpack(KEYS)
  local buyer, outcome, sale = unpack(ARGV)
  local earlier, available = unpack(redis.call('MGET', answer, stock))
  if earlier then return earlier end
  if not available then return nil end
  if available == '0' then outcome = '${JSON.stringify(SOLD_OUT)}'
  elseif redis.call('SADD', buyers, buyer) == 0 then outcome = '${JSON.stringify(LIMIT_REACHED)}'
  else redis.call('DECR', stock) end
  redis.call('SET', answer, outcome, 'EX', 86400)
  redis.call('RPUSH', unwritten, '{"outcome":' .. outcome .. ',' .. string.sub(sale, 2))
  return outcome`;

/** Harmless to run again, as it is if the writer dies before it trims the list. */
const WRITE = `
  with sales as (
    select * from json_to_recordset($1) as s(key text, sku text, buyer text, outcome json)
  ), answered as (
    insert into answers select key, sku, outcome from sales on conflict do nothing
  ), placed as (
    insert into orders (id, sku, user_id, expires_at)
    select (result->>'orderId')::uuid, sku, buyer, (result->>'expiresAt')::timestamptz
    from (select sku, buyer, outcome->'result' as result from sales offset 0) s
    where result is not null
    on conflict do nothing returning sku
  )
  update stock set available = available - units, held = held + units
  from (select sku, count(*) as units from placed group by sku) sold where stock.sku = sold.sku`;

/** Redis decides, and the buyer is answered before PostgreSQL has heard of it. */
export async function luaDecrement({ pool, redisUrls }: Context): Promise<Buy> {
  const redis = new Redis(redisUrls[0], { enableAutoPipelining: true });
  const script = (await redis.script('LOAD', SELL)) as string;
  const loads = new Map<string, Promise<unknown>>();

  async function load(sku: string): Promise<void> {
    const text = 'select available from stock where sku = $1';
    const { rows } = await pool.use((client) => client.query(text, [sku]));
    await redis.set(`stock:${sku}`, rows[0]?.available ?? 0, 'NX');
  }

  return async function buy(sale) {
    const { key, skus, userId: buyer } = sale;
    const [sku] = skus;
    const keys = [`answer:${key}`, `stock:${sku}`, `buyers:${sku}`, UNWRITTEN];
    const values = [buyer, JSON.stringify(won(sale)), JSON.stringify({ key, sku, buyer })];
    const outcome = await redis.evalsha(script, keys.length, ...keys, ...values);
    if (outcome) return JSON.parse(outcome as string);
    if (!loads.has(sku)) loads.set(sku, load(sku));
    await loads.get(sku);
    return buy(sale);
  };
}

/** Gives a function that resolves once all that was answered is in PostgreSQL. */
export function writeBehind({ pool, redisUrls }: Context): () => Promise<void> {
  const redis = new Redis(redisUrls[0]);
  void (async () => {
    for (;;) {
      const rows = await redis.lrange(UNWRITTEN, 0, MAX_ROWS - 1);
      if (rows.length > 0) {
        const query = { name: 'write', text: WRITE, values: [`[${rows}]`] };
        await pool.use((client) => client.query(query));
        await redis.ltrim(UNWRITTEN, rows.length, -1);
      }
      if (rows.length < MAX_ROWS) await sleep(REST_MS);
    }
  })();
  return async () => {
    while ((await redis.llen(UNWRITTEN)) > 0) await sleep(5);
  };
}
