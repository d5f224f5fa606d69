import { z } from 'zod';
import type { Job } from '../../../engine/operations/operation';
import type { Success } from '../../../engine/operations/outcome';
import { refusal, reject, succeed } from '../../../engine/operations/outcome';
import { identifier } from '../../../platform/input/fields';
import { defineShopOperation } from '../ledger';
import { itemKey, sku, stockName } from '../sales/lines';
import { opensBeforeClosing, supply, WINDOW_FAULT } from '../sales/rules';
import { MAX_VARIANTS } from '../sales/wanted';
import { SeatMap } from '../seats/map';
import type { Block } from '../seats/schemas';
import { fitsOneItem, rows, seatsIn, TOO_MANY_SEATS } from '../seats/schemas';
import { pastTime } from './counting';
import { viewOfItem } from './items';
import {
  changedItemRules,
  isBeforeOpening,
  itemRuleFields,
  NO_ITEM_RULES,
  PRESALE_FAULT,
  presaleComesFirst,
} from './rules';
import type { Item } from './stock';
import { takenOf } from './stock';

interface NewStock {
  name?: string;
  stock?: number;
  rows?: Block[];
}

function hasOneOf(...fields: unknown[]): boolean {
  return fields.filter((field) => field !== undefined).length === 1;
}

const newVariant = {
  name: identifier.describe('Of the variant.'),
  stock: supply.optional().describe('Its units.'),
  rows: rows.optional(),
};

const hasStockOrRows = ({ stock, rows }: NewStock): boolean => hasOneOf(stock, rows);
const STOCK_OR_ROWS = { path: ['stock'], error: 'give either stock or rows' };

const variants = z
  .array(z.strictObject(newVariant).refine(hasStockOrRows, STOCK_OR_ROWS))
  .min(1, 'must not be empty')
  .max(MAX_VARIANTS, `may have at most ${MAX_VARIANTS} entries`)
  .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'has a name twice')
  .refine((all) => fitsOneItem(all.flatMap(({ rows = [] }) => rows)), TOO_MANY_SEATS);

const itemReceipt = z.object({ sku: stockName.sku });

const countedAt = pastTime
  .optional()
  .describe('When the stock was counted, if not just now. Only a later count can replace it.');

function addStock(
  item: Item,
  { name: variant = '', stock = 0, rows }: NewStock,
  { input, acceptedAt }: Job<{ countedAt?: string }>,
): void {
  const available = rows ? seatsIn(rows) : stock;
  item.stock.set(variant, {
    sku: item.sku,
    variant,
    position: item.stock.size,
    ...{ available, held: 0, sold: 0, shortfall: 0 },
    ...{ waiting: 0, wanted: 0, fallbackWaiting: 0, fallbackWanted: 0 },
    seated: rows !== undefined,
    seats: rows && SeatMap.allFree(rows),
    counted: input.countedAt ? available : null,
    // A count that is taken while this job is still queued is newer than the job's number.
    countedAt: new Date(input.countedAt ?? acceptedAt),
  });
}

function announce(what: string, item: Item): Success<z.output<typeof itemReceipt>> {
  return succeed({ sku: item.sku }, [{ type: `item.${what}`, data: viewOfItem(item) }]);
}

export const createItem = defineShopOperation({
  name: 'item.create',
  summary: 'Create an item',
  admin: true,
  schema: z
    .strictObject({
      sku,
      stock: supply.optional().describe('Its units, if it has no variants.'),
      rows: rows.optional(),
      variants: variants.optional().describe('In place of `stock`.'),
      countedAt,
      ...itemRuleFields,
    })
    .refine(({ stock, rows, variants }) => hasOneOf(stock, rows, variants), {
      path: ['stock'],
      error: 'give either stock or variants, or rows of seats',
    })
    .refine(opensBeforeClosing, WINDOW_FAULT)
    .refine(presaleComesFirst, PRESALE_FAULT),
  result: itemReceipt,
  refusals: [refusal(['already_exists'])],
  keys: ({ sku }) => itemKey(sku),
  decide(shop, job) {
    const { input } = job;
    const { sku } = input;
    if (shop.items.has(sku)) return reject('already_exists');
    const item: Item = { sku, rules: changedItemRules(NO_ITEM_RULES, input), stock: new Map() };
    for (const each of input.variants ?? [input]) addStock(item, each, job);
    shop.saveItem(item);
    return announce('created', item);
  },
});

export const changeItem = defineShopOperation({
  name: 'item.change',
  summary: "Change an item's rules, or archive it; null clears a rule",
  admin: true,
  schema: z
    .strictObject({
      sku,
      ...itemRuleFields,
      archived: z.boolean().optional().describe('True takes it off sale.'),
    })
    .refine(opensBeforeClosing, WINDOW_FAULT)
    .refine((input) => input.opensAt === undefined || presaleComesFirst(input), PRESALE_FAULT),
  result: itemReceipt,
  refusals: [
    refusal(['unknown_item', 'invalid_window']),
    refusal(['below_taken'], { taken: z.int().describe('Units that are held or sold.') }),
  ],
  keys: ({ sku }) => itemKey(sku),
  decide(shop, { input, acceptedAt, decidedAt }) {
    const item = shop.items.get(input.sku);
    if (!item) return reject('unknown_item');
    let rules = changedItemRules(item.rules, input);
    const opening = { presale: input.presale, opensAt: rules.opensAt?.toISOString() };
    if (!opensBeforeClosing(rules) || !presaleComesFirst(opening)) return reject('invalid_window');
    // A presale belongs to one opening. If it came back whenever an open sale was paused, people
    // with an old claim could buy ahead of the whole waiting list.
    const pauses = !isBeforeOpening(item.rules, acceptedAt) && isBeforeOpening(rules, acceptedAt);
    if (pauses && !input.presale) rules = changedItemRules(rules, { presale: null });
    const { capacity, perUserLimit, limitGroup } = rules;
    const taken = takenOf(item);
    if (capacity !== null && capacity < taken) return reject('below_taken', { taken });
    if (perUserLimit !== item.rules.perUserLimit || limitGroup !== item.rules.limitGroup) {
      item.limitChangedAt = decidedAt;
    }
    item.rules = rules;
    shop.saveItem(item);
    return announce('changed', item);
  },
});

export const addVariant = defineShopOperation({
  name: 'item.add-variant',
  summary: 'Add a variant, such as a size',
  admin: true,
  schema: z.strictObject({ sku, ...newVariant, countedAt }).refine(hasStockOrRows, STOCK_OR_ROWS),
  result: itemReceipt,
  refusals: [
    refusal([
      'unknown_item',
      'already_exists',
      'has_no_variants',
      'too_many_variants',
      'too_many_seats',
    ]),
  ],
  keys: ({ sku }) => itemKey(sku),
  decide(shop, job) {
    const { sku, name, rows = [] } = job.input;
    const item = shop.items.get(sku);
    if (!item) return reject('unknown_item');
    // Its stock and its orders name no variant, so they would belong to none.
    if (item.stock.has('')) return reject('has_no_variants');
    if (item.stock.has(name)) return reject('already_exists');
    if (item.stock.size >= MAX_VARIANTS) return reject('too_many_variants');
    const blocks = [...item.stock.values()].flatMap(({ seats }) => seats?.layout.blocks ?? []);
    if (!fitsOneItem([...blocks, ...rows])) return reject('too_many_seats');
    addStock(item, job.input, job);
    return announce('changed', item);
  },
});
