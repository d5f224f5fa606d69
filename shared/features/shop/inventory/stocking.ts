import { z } from 'zod';
import type { Job } from '../../../engine/operations/operation';
import type { Success } from '../../../engine/operations/outcome';
import { refusal, reject, succeed } from '../../../engine/operations/outcome';
import { identifier, wholeNumber } from '../../../platform/input/fields';
import { defineShopOperation } from '../ledger';
import { itemKey, sku, stockName, variant } from '../sales/lines';
import {
  changedRules,
  MAX_SUPPLY,
  NO_RULES,
  opensBeforeClosing,
  ruleFields,
  supply,
  WINDOW_FAULT,
} from '../sales/rules';
import { countTime } from './counting';
import { viewOfItem, viewOfStock } from './items';
import { stockView } from './schemas';
import type { Item } from './stock';
import { move, totalOf } from './stock';

export const MAX_VARIANTS = 200;

export const itemRuleFields = {
  ...ruleFields,
  limitGroup: identifier.nullish().describe("Items of one group count a buyer's units together."),
};

const newVariant = {
  name: identifier.describe('Of the variant.'),
  stock: supply.describe('Its units.'),
};

const variants = z
  .array(z.strictObject(newVariant))
  .min(1, 'must not be empty')
  .max(MAX_VARIANTS, `may have at most ${MAX_VARIANTS} entries`)
  .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'has a name twice');

const itemReceipt = z.object({ sku: stockName.sku });

const countedAt = countTime
  .optional()
  .describe('When the stock was counted, if not just now. Only a later count can replace it.');

function addStock(
  item: Item,
  variant: string,
  available: number,
  { input, acceptedAt }: Job<{ countedAt?: string }>,
): void {
  item.stock.set(variant, {
    sku: item.sku,
    variant,
    position: item.stock.size,
    ...{ available, held: 0, sold: 0, shortfall: 0, waiting: 0, wanted: 0 },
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
      variants: variants.optional().describe('In place of `stock`.'),
      countedAt,
      ...itemRuleFields,
    })
    .refine((item) => (item.stock === undefined) !== (item.variants === undefined), {
      path: ['stock'],
      error: 'give either stock or variants',
    })
    .refine(opensBeforeClosing, WINDOW_FAULT),
  result: itemReceipt,
  refusals: [refusal(['already_exists'])],
  keys: ({ sku }) => itemKey(sku),
  decide(shop, job) {
    const { input } = job;
    const { sku } = input;
    if (shop.items.has(sku)) return reject('already_exists');
    const limitGroup = input.limitGroup ?? null;
    const rules = { ...changedRules(NO_RULES, input), limitGroup, archived: false };
    const item: Item = { sku, rules, stock: new Map() };
    for (const { name, stock } of input.variants ?? [{ name: '', stock: input.stock ?? 0 }]) {
      addStock(item, name, stock, job);
    }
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
    .refine(opensBeforeClosing, WINDOW_FAULT),
  result: itemReceipt,
  refusals: [refusal(['unknown_item', 'invalid_window'])],
  keys: ({ sku }) => itemKey(sku),
  decide(shop, { input, decidedAt }) {
    const item = shop.items.get(input.sku);
    if (!item) return reject('unknown_item');
    const { limitGroup = item.rules.limitGroup, archived = item.rules.archived } = input;
    const rules = { ...changedRules(item.rules, input), limitGroup, archived };
    if (!opensBeforeClosing(rules)) return reject('invalid_window');
    if (rules.perUserLimit !== item.rules.perUserLimit || limitGroup !== item.rules.limitGroup) {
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
  schema: z.strictObject({ sku, ...newVariant, countedAt }),
  result: itemReceipt,
  refusals: [refusal(['unknown_item', 'already_exists', 'has_no_variants', 'too_many_variants'])],
  keys: ({ sku }) => itemKey(sku),
  decide(shop, job) {
    const { sku, name, stock } = job.input;
    const item = shop.items.get(sku);
    if (!item) return reject('unknown_item');
    // Its stock and its orders name no variant, so they would belong to none.
    if (item.stock.has('')) return reject('has_no_variants');
    if (item.stock.has(name)) return reject('already_exists');
    if (item.stock.size >= MAX_VARIANTS) return reject('too_many_variants');
    addStock(item, name, stock, job);
    return announce('changed', item);
  },
});

export const adjustStock = defineShopOperation({
  name: 'item.adjust',
  summary: 'Add or remove stock',
  admin: true,
  schema: z.strictObject({
    sku,
    variant,
    delta: wholeNumber(-MAX_SUPPLY, MAX_SUPPLY)
      .refine((delta) => delta !== 0, 'must not be 0')
      .describe('Units to add; below 0, to remove.'),
  }),
  result: stockView,
  refusals: [
    refusal(['unknown_item', 'unknown_variant', 'too_much_stock']),
    refusal(['insufficient_stock'], {
      available: z.int().describe('The most that can be removed.'),
    }),
  ],
  keys: ({ sku }) => itemKey(sku),
  decide(shop, { input: { sku, variant, delta }, decidedAt }) {
    const item = shop.items.get(sku);
    if (!item) return reject('unknown_item');
    const stock = item.stock.get(variant ?? '');
    if (!stock) return reject('unknown_variant');
    const { available } = stock;
    if (available + delta < 0) return reject('insufficient_stock', { available });
    if (totalOf(stock) + delta > MAX_SUPPLY) return reject('too_much_stock');
    move(stock, decidedAt, { free: delta });
    const view = viewOfStock(stock);
    return succeed(view, [{ type: 'stock.adjusted', data: { ...view, delta } }]);
  },
});
