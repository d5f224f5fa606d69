import { identifier } from '../../../platform/input/fields';
import type { OrderReference } from './schemas';

/** An order has at most one confirm and one cancel, so only its returns need a bound. */
const MAX_RETURN_REFERENCES = 100;

type Request = OrderReference['request'];

interface Referenced {
  references?: OrderReference[] | null;
}

export const reference = identifier
  .optional()
  .describe("Your own id, such as the payment's. The order keeps it, also through erasure.");

function referencesOf({ references }: Referenced, request: Request): string[] {
  return (references ?? []).flatMap((each) => (each.request === request ? each.reference : []));
}

/** The reference under which the order was confirmed, if it was. */
export function confirmReference(order: Referenced): string | undefined {
  return referencesOf(order, 'confirm')[0];
}

export function hasRoomForReturn(order: Referenced, reference: string | undefined): boolean {
  if (reference === undefined) return true;
  const kept = referencesOf(order, 'return');
  return kept.length < MAX_RETURN_REFERENCES || kept.includes(reference);
}

export function keepReference(
  order: Referenced,
  request: Request,
  reference: string | undefined,
): void {
  if (reference === undefined || referencesOf(order, request).includes(reference)) return;
  // The list is copied, because earlier events of this batch still point to the old list.
  order.references = [...(order.references ?? []), { request, reference }];
}
