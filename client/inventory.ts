/** A SKU, a variant or a user id. A whole number means its decimal text. */
export type Identifier = string | number;

export type Metadata = Record<string, unknown>;

export interface Rules {
  perUserLimit: number | null;
  opensAt: string | null;
  closesAt: string | null;
}

/** Null clears a rule. */
export interface RuleChanges {
  perUserLimit?: number | null;
  opensAt?: string | Date | null;
  closesAt?: string | Date | null;
}

export interface Counts {
  total: number;
  available: number;
  held: number;
  sold: number;
}

export interface Item extends Counts, Rules {
  sku: string;
  variants?: (Counts & { name: string })[];
}

export type NewItem = RuleChanges & { sku: Identifier } & (
    | { stock: number; variants?: never }
    | { variants: { name: Identifier; stock: number }[]; stock?: never }
  );

export interface Choice {
  sku: Identifier;
  variant?: Identifier;
}

export interface Line {
  sku: string;
  variant?: string;
  quantity: number;
}

export interface WantedLine extends Choice {
  /** Default 1. */
  quantity?: number;
}

export interface Adjusted extends Pick<Counts, 'total' | 'available'> {
  sku: string;
  variant?: string;
}

export type AdjustmentRefusal =
  | { reason: 'unknown_item' | 'unknown_variant' | 'too_much_stock' }
  | { reason: 'insufficient_stock'; available: number };

export interface Terms {
  userId: Identifier;
  /** Holds the units until they are confirmed. Without it the order is confirmed at once. */
  holdSeconds?: number;
  metadata?: Metadata;
}

export type OrderStatus = 'held' | 'confirmed' | 'cancelled' | 'expired';

export interface Receipt {
  orderId: string;
  status: OrderStatus;
  expiresAt?: string;
}

export interface CheckoutReceipt extends Receipt {
  userId: string;
  lines: Line[];
}

export type PurchaseRefusal = { sku: string; variant?: string } & (
  | { reason: 'unknown_item' | 'unknown_variant' | 'not_open' | 'closed' | 'limit_reached' }
  | { reason: 'sold_out'; held: number }
  | { reason: 'insufficient_stock'; available: number; held: number }
);

export type CheckoutRefusal = PurchaseRefusal | { reason: 'empty_cart'; orderId?: string };

export interface Order {
  id: string;
  userId: string;
  lines: Line[];
  status: OrderStatus;
  createdAt: string;
  expiresAt?: string;
  metadata?: Metadata;
}

export interface OrderChange {
  orderId: string;
  metadata?: Metadata;
}

export interface OrderRefusal {
  reason: 'unknown_order' | 'expired' | 'cancelled' | 'metadata_full';
}
