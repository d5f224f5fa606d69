import type { z } from 'zod';
import type { adjustStock } from '../shared/features/shop/inventory/adjusting';
import type { checkout, purchase } from '../shared/features/shop/inventory/buying';
import type { confirmOrder, extendOrder } from '../shared/features/shop/inventory/holds';
import type { orderQuery } from '../shared/features/shop/inventory/order-list';
import type { counts } from '../shared/features/shop/inventory/schemas';
import type { changeItem, createItem } from '../shared/features/shop/inventory/stocking';
import type { line } from '../shared/features/shop/sales/lines';
import type { rulesView } from '../shared/features/shop/sales/rules';
import type { wantedLine } from '../shared/features/shop/sales/wanted';
import type { identifier, metadata } from '../shared/platform/input/fields';
import type { InputOf, RefusalOf, ResultOf, WithDates } from './shapes';

export type {
  ItemView as Item,
  OrderReceipt as Receipt,
  OrderReturn,
  OrderStatus,
  OrderView as Order,
  PurchaseRefusal,
} from '../shared/features/shop/inventory/schemas';
export type { OrderChangePage } from '../shared/features/shop/inventory/order-changes';
export type { Seat, SeatMapView as SeatMap } from '../shared/features/shop/seats/schemas';
export type { Line } from '../shared/features/shop/sales/lines';

/** A SKU, a variant or a user id. A whole number means its decimal text. */
export type Identifier = z.input<typeof identifier>;
export type Metadata = z.input<typeof metadata>;
export type Rules = z.output<typeof rulesView>;
export type Counts = z.output<typeof counts>;
/** Null clears a rule. */
export type RuleChanges = Omit<WithDates<InputOf<typeof changeItem>>, 'sku' | 'archived'>;

type ItemInput = WithDates<InputOf<typeof createItem>>;
type Only<Given extends keyof ItemInput, Absent extends keyof ItemInput> = Required<
  Pick<ItemInput, Given>
> &
  Partial<Record<Absent, never>>;

export type NewItem = Omit<ItemInput, 'stock' | 'rows' | 'variants'> &
  (
    | Only<'stock', 'rows' | 'variants'>
    | Only<'rows', 'stock' | 'variants'>
    | Only<'variants', 'stock' | 'rows'>
  );

export type WantedLine = z.input<typeof line>;
export type Choice = Omit<WantedLine, 'quantity'>;
export type Adjusted = ResultOf<typeof adjustStock>;
export type AdjustmentRefusal = RefusalOf<typeof adjustStock>;
export type Terms = Omit<InputOf<typeof purchase>, keyof z.input<typeof wantedLine>>;
export type CheckoutReceipt = ResultOf<ReturnType<typeof checkout>>;
export type CheckoutRefusal = RefusalOf<ReturnType<typeof checkout>>;
export type OrderFilter = WithDates<Omit<z.input<typeof orderQuery>, 'limit' | 'cursor'>>;
export type OrderChange = InputOf<typeof confirmOrder>;
export type OrderRefusal = RefusalOf<typeof confirmOrder> | RefusalOf<typeof extendOrder>;
