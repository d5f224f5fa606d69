import type { Line } from '../sales/lines';
import { pair } from '../sales/lines';
import { mergeLines } from '../sales/wanted';

/** Names a cart from its first line until it is next empty. A version is `generation.revision`. */
export function generationOf(version: string): string {
  return version.split('.')[0] as string;
}

interface CartCheckout {
  lines?: Line[];
  cartVersion?: string;
  /** The versions whose orders had already left the cart when its lines were read. */
  cartDeducted?: string[];
}

/**
 * Units leave a cart only after their order commits, so a checkout that was accepted meanwhile
 * still lists them. Gives its lines without those units, and the order that last took some.
 */
export function unbought(
  { lines = [], cartVersion, cartDeducted }: CartCheckout,
  orders: { id: string; lines: Line[]; cartVersion?: string | null }[],
): { lines: Line[]; orderId?: string } {
  if (!cartVersion) return { lines };
  const same = orders.find((order) => order.cartVersion === cartVersion);
  if (same) return { lines: [], orderId: same.id };
  const pending = orders.filter(
    ({ cartVersion: version }) =>
      version &&
      generationOf(version) === generationOf(cartVersion) &&
      // A request that does not say what was deducted is taken as it is.
      cartDeducted?.includes(version) === false,
  );
  const bought = mergeLines(pending.flatMap((order) => order.lines));
  const unitsOf = new Map(
    bought.map(({ sku, variant, quantity }) => [pair(sku, variant), quantity]),
  );
  return {
    lines: lines
      .map((line) => ({
        ...line,
        quantity: line.quantity - (unitsOf.get(pair(line.sku, line.variant)) ?? 0),
      }))
      .filter(({ quantity }) => quantity > 0),
    orderId: pending.at(-1)?.id,
  };
}
