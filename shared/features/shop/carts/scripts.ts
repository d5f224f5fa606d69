import { script } from '../../../platform/redis/script';

/**
 * KEYS[1] is the cart: a hash of line to quantity. KEYS[2] holds its version: a `generation`
 * drawn when the cart began and a `revision` that counts changes since. ARGV[1] is the idle time.
 */
const PRELUDE = `
  local cart, meta, idleSeconds = KEYS[1], KEYS[2], ARGV[1]
  local function changed(generation)
    if redis.call('EXISTS', cart) == 0 then return redis.call('DEL', meta) end
    redis.call('HSETNX', meta, 'generation', generation)
    redis.call('HINCRBY', meta, 'revision', 1)
    redis.call('EXPIRE', cart, idleSeconds)
    redis.call('EXPIRE', meta, idleSeconds)
  end`;

export type ChangeReply =
  ['ok' | 'repeat', number] | ['cart_full' | 'quantity_too_large' | 'key_reused'];

/** KEYS[3] remembers the request, so that one sent again changes nothing and gets the same reply. */
export const changeLine = script<ChangeReply>(`${PRELUDE}
  local generation, mode, line, amount = ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5])
  local maxLines, maxQuantity, memorySeconds = tonumber(ARGV[6]), tonumber(ARGV[7]), ARGV[8]
  local request = mode .. amount .. ' ' .. line
  local earlier = redis.call('GET', KEYS[3])
  if earlier then
    local quantity, asked = string.match(earlier, '^(%d+) (.*)$')
    if asked ~= request then return { 'key_reused' } end
    return { 'repeat', tonumber(quantity) }
  end
  local before = tonumber(redis.call('HGET', cart, line) or 0)
  local after = mode == 'add' and before + amount or amount
  if after > maxQuantity then return { 'quantity_too_large' } end
  if before == 0 and after > 0 and redis.call('HLEN', cart) >= maxLines then return { 'cart_full' } end
  if after ~= before then
    if after == 0 then redis.call('HDEL', cart, line)
    else redis.call('HINCRBY', cart, line, after - before) end
    changed(generation)
  end
  redis.call('SET', KEYS[3], after .. ' ' .. request, 'EX', memorySeconds)
  return { 'ok', after }`);

/** A cart that was cleared since is another cart, and loses nothing. */
export const removeBought = script<null>(`${PRELUDE}
  local generation, revision = ARGV[2], ARGV[3]
  if redis.call('HGET', meta, 'generation') ~= generation then return end
  if redis.call('HSETNX', meta, 'bought:' .. revision, 1) == 0 then return end
  for i = 4, #ARGV, 2 do
    if redis.call('HINCRBY', cart, ARGV[i], -tonumber(ARGV[i + 1])) <= 0 then
      redis.call('HDEL', cart, ARGV[i])
    end
  end
  changed(generation)`);

/** Gives the size, the version and the revisions that were bought, and counts as use of the cart. */
export const touch = script<[number, string | null, string | null, string[]]>(`
  redis.call('EXPIRE', KEYS[1], ARGV[1])
  redis.call('EXPIRE', KEYS[2], ARGV[1])
  local bought = {}
  for _, field in ipairs(redis.call('HKEYS', KEYS[2])) do
    bought[#bought + 1] = string.match(field, '^bought:(.*)')
  end
  local version = redis.call('HMGET', KEYS[2], 'generation', 'revision')
  return { redis.call('HLEN', KEYS[1]), version[1], version[2], bought }`);
