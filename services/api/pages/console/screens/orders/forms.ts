import type { InputOf } from '../../../../../../client/shapes';
import type { cancelOrder } from '../../../../../../shared/features/shop/inventory/holds';
import type { returnUnits } from '../../../../../../shared/features/shop/inventory/returns';
import type {
  OrderLine,
  OrderView,
} from '../../../../../../shared/features/shop/inventory/schemas';
import { jobAttempt } from '../../changes/attempt';
import type { Field } from '../../changes/fields';
import { check, FieldFault, optional, whole } from '../../changes/fields';
import { openForm } from '../../changes/form';
import { namedSeats } from '../../changes/seat-fields';
import { path } from '../../data/api';
import { count, shortId, unitName } from '../../data/format';
import { seatsText } from '../../data/seats';

type BodyOf<Operation> = Omit<InputOf<Operation>, 'orderId'>;

function unitsKept({ quantity, returned = 0 }: OrderLine): number {
  return quantity - returned;
}

export function linesText(lines: OrderLine[]): string {
  const texts = lines.map(({ returned, seats, ...line }) => {
    const where = seats?.length ? `, ${seatsText(seats)}` : '';
    const back = returned ? `, ${count(returned)} returned` : '';
    return `${count(line.quantity)} × ${unitName(line)}${back}${where}`;
  });
  return texts.join('; ');
}

export function orderName({ id, userId }: OrderView): string {
  return `order ${shortId(id)} of ${userId}`;
}

export function takesReturns({ status, lines }: OrderView): boolean {
  return status === 'confirmed' && lines.some((line) => unitsKept(line) > 0);
}

export function openCancel(order: OrderView, ifStatus: 'held' | 'confirmed'): void {
  const subject = orderName(order);
  openForm({
    title: `Cancel ${subject}`,
    explanation: `It is ${ifStatus}, for ${linesText(order.lines)}. Its stock and coupon are given back. Keylane refunds no payment.`,
    verb: 'Cancel the order',
    danger: true,
    prepare: () =>
      jobAttempt({
        route: path`orders/${order.id}/cancel`,
        // A hold that is paid for while this dialog is open must not be cancelled unseen.
        body: { ifStatus } satisfies BodyOf<typeof cancelOrder>,
        subject,
        done: () => `Cancelled ${subject}.`,
      }),
  });
}

type Returned = Pick<OrderLine, 'quantity' | 'seats'>;

function seatsField(line: OrderLine): Field<Returned> {
  const field = namedSeats(`Seats of ${unitName(line)}`, `The buyer has ${seatsText(line.seats)}.`);
  return {
    ...field,
    read(controls) {
      const seats = field.read(controls);
      return { quantity: seats?.length ?? 0, seats };
    },
  };
}

function unitsField(line: OrderLine): Field<Returned> {
  const kept = unitsKept(line);
  const hint = `Up to ${count(kept)}.`;
  const field = optional(
    whole(`Units of ${unitName(line)}`, undefined, { hint, placeholder: '0' }),
  );
  return {
    ...field,
    read(controls) {
      const units = field.read(controls) ?? 0;
      if (units < 0 || units > kept) throw new FieldFault(`must be from 0 to ${count(kept)}`);
      return { quantity: units };
    },
  };
}

export function openReturn(order: OrderView): void {
  const subject = orderName(order);
  const kept = order.lines.filter((line) => unitsKept(line) > 0);
  openForm<{ restock: boolean } & Record<`line${number}`, Returned>>({
    title: `Return units of ${subject}`,
    verb: 'Return',
    fields: {
      ...Object.fromEntries(
        kept.map((line, index) => [
          `line${index}`,
          line.seats ? seatsField(line) : unitsField(line),
        ]),
      ),
      restock: check('Put them back on sale', true),
    },
    prepare(values) {
      const lines = kept
        .map(({ sku, variant }, index) => ({
          sku,
          variant,
          quantity: 0,
          ...values[`line${index}`],
        }))
        .filter(({ quantity }) => quantity > 0);
      if (lines.length === 0) return 'Say how many units come back.';
      const { restock } = values;
      return jobAttempt({
        route: path`orders/${order.id}/returns`,
        body: { lines, restock } satisfies BodyOf<typeof returnUnits>,
        subject,
        done: () => `${restock ? 'Back on sale' : 'Written off'}: ${linesText(lines)}.`,
      });
    },
  });
}
