import { isId } from '../jobs/ids';
import type { Rules } from '../offers/rules';
import { RULE_COLUMNS } from '../offers/rules';
import type { Job } from '../operations/operation';
import type { Transaction } from '../postgres/connect';
import { query } from '../postgres/connect';
import { itemKey, pair } from './lines';
import { findOrders } from './orders';
import type { Stock } from './state';
import { Inventory } from './state';

/** The fields of an inventory job's input that say what else must be read. */
export interface InventoryInput {
  sku?: string;
  userId?: string;
  orderId?: string;
  cartVersion?: string;
  perUserLimit?: number | null;
}

const ITEM_PREFIX = itemKey('');

async function loadItems(trx: Transaction, inventory: Inventory, skus: string[]): Promise<void> {
  const rows = await query<Stock & Rules>(
    trx,
    `select sku, variant, position, available, held, sold, ${RULE_COLUMNS}
     from keylane.stock join keylane.items using (sku)
     where sku = any(?::text[]) for no key update of stock`,
    [skus],
  );
  for (const { sku, variant, position, available, held, sold, ...rules } of rows) {
    const item = inventory.items.get(sku) ?? { sku, rules, stock: new Map<string, Stock>() };
    const stored = { available, held, sold };
    item.stock.set(variant, { sku, variant, position, available, held, sold, stored });
    inventory.items.set(sku, item);
  }
}

/** Counted from the orders themselves, so a limit that is set mid-sale sees earlier purchases. */
async function loadTaken(
  trx: Transaction,
  inventory: Inventory,
  jobs: Job<InventoryInput>[],
): Promise<void> {
  const limited = new Set<string>();
  for (const { sku, rules } of inventory.items.values()) {
    if (rules.perUserLimit) limited.add(itemKey(sku));
  }
  for (const { input } of jobs)
    if (input.sku && input.perUserLimit) limited.add(itemKey(input.sku));
  if (limited.size === 0) return;
  const users = new Set<string>();
  for (const { input, keys } of jobs) {
    if (input.userId && keys.some((key) => limited.has(key))) users.add(input.userId);
  }
  if (users.size === 0) return;
  // OFFSET 0 pins the plan to the buyers' orders; by SKU it would read the whole sale each batch.
  const rows = await query<{ sku: string; userId: string; units: number }>(
    trx,
    `select l.sku, buyer as "userId", sum(l.quantity)::integer as units
     from unnest(?::text[]) buyer,
       lateral (select id from keylane.orders
                where user_id = buyer and status in ('held', 'confirmed') offset 0) o,
       lateral (select sku, quantity from keylane.order_lines where order_id = o.id offset 0) l
     where l.sku = any(?::text[]) group by 1, 2`,
    [[...users], [...limited].map((key) => key.slice(ITEM_PREFIX.length))],
  );
  for (const { sku, userId, units } of rows) inventory.taken.set(pair(sku, userId), units);
}

async function loadBoughtCarts(
  trx: Transaction,
  inventory: Inventory,
  versions: string[],
): Promise<void> {
  const rows = await query<{ id: string; version: string }>(
    trx,
    'select id, cart_version as version from keylane.orders where cart_version = any(?::text[])',
    [versions],
  );
  for (const { id, version } of rows) inventory.boughtCarts.set(version, id);
}

export async function loadInventory(
  trx: Transaction,
  jobs: Job<InventoryInput>[],
): Promise<Inventory> {
  const inventory = new Inventory();
  const skus = new Set<string>();
  const orderIds: string[] = [];
  const cartVersions: string[] = [];
  for (const { keys, input } of jobs) {
    for (const key of keys)
      if (key.startsWith(ITEM_PREFIX)) skus.add(key.slice(ITEM_PREFIX.length));
    if (input.orderId && isId(input.orderId)) orderIds.push(input.orderId);
    if (input.cartVersion) cartVersions.push(input.cartVersion);
  }
  await loadItems(trx, inventory, [...skus]);
  await loadTaken(trx, inventory, jobs);
  for (const order of await findOrders(trx, orderIds)) inventory.orders.set(order.id, order);
  if (cartVersions.length > 0) await loadBoughtCarts(trx, inventory, cartVersions);
  return inventory;
}
