import { z } from 'zod';
import { identifier, wholeNumber } from '../../../platform/input/fields';

export const MAX_QUANTITY = 1_000_000;

const SKU = 'Names the item.';
const VARIANT = 'Such as a size. Only for an item that has variants.';

export const sku = identifier.describe(SKU);
export const variant = identifier.optional().describe(VARIANT);
export const userId = identifier.describe('Your own id of the buyer.');
export const quantity = wholeNumber(1, MAX_QUANTITY).describe('How many units.');

export const line = z.strictObject({
  sku,
  variant,
  quantity: quantity.default(1).describe('How many units.'),
});

export const stockName = {
  sku: z.string().describe(SKU),
  variant: z.string().optional().describe(VARIANT),
};

export const lineView = z
  .object({ ...stockName, quantity: z.int().describe('How many units.') })
  .meta({ title: 'Line' });

export type Line = z.output<typeof lineView>;

export const ITEM_PREFIX = 'item:';

export function itemKey(sku: string): string {
  return ITEM_PREFIX + sku;
}

/** Joins two identifiers into one map key. Identifiers hold no control characters. */
export function pair(first: string, second = ''): string {
  return `${first}\t${second}`;
}
