import type { AnyRefusal } from '../../../../../shared/engine/jobs/job';
import type { Seat } from '../../../../../shared/features/shop/seats/schemas';
import { count, moment, plural, unitName } from '../data/format';
import { seatsText } from '../data/seats';

type Wording = (subject: string, refusal: AnyRefusal) => string;

const unknown: Wording = (subject) => `${subject} does not exist.`;

const WORDINGS: Record<string, Wording> = {
  already_exists: (subject) => `${subject} already exists.`,
  unknown_item: unknown,
  unknown_variant: unknown,
  unknown_coupon: unknown,
  unknown_order: unknown,
  insufficient_stock: (subject, { available }) =>
    `${subject} has only ${plural(Number(available), 'unit')} available.`,
  too_much_stock: (subject) => `That is more stock than ${subject} can have.`,
  too_many_variants: (subject) =>
    `${subject} cannot be added: the item has all the variants it can.`,
  too_many_seats: (subject) => `${subject} cannot be added: the item would have too many seats.`,
  below_taken: (subject, { taken }) =>
    `Capacity cannot be below the ${plural(Number(taken), 'unit')} held or sold of ${subject}.`,
  unknown_seat: (subject, { seats }) =>
    `These are not seats of ${subject}: ${seatsText(seats as Seat[])}.`,
  seat_taken: (_subject, { seats }) =>
    `Nothing was changed, since these seats are not free: ${seatsText(seats as Seat[])}.`,
  not_off_sale: (_subject, { seats }) =>
    `Nothing was changed, since these seats are not off sale: ${seatsText(seats as Seat[])}.`,
  invalid_window: (subject) => `${subject} would close before it opens.`,
  stale_count: (subject, { mustBeAfter }) =>
    `A count of ${subject} must be later than ${moment(String(mustBeAfter))}.`,
  below_claimed: (subject, { claimed }) =>
    `Quantity cannot be below the ${count(Number(claimed))} of ${subject} that are claimed.`,
  expired: (subject) => `The hold of ${subject} has already expired.`,
  status_differs: (subject, { orderStatus }) =>
    `Meanwhile ${subject} has become ${String(orderStatus)}. Look at it again first.`,
  not_confirmed: (subject, { orderStatus }) =>
    `Only a confirmed order takes returns, and ${subject} is ${String(orderStatus)}.`,
  too_many_returned: (_subject, { sku, variant, returnable }) =>
    `Only ${count(Number(returnable))} of ${unitName({ sku: String(sku), variant: variant as string | undefined })} can still be returned.`,
  not_waiting: (subject) => `That user is no longer on the waiting list of ${subject}.`,
  job_cancelled: () => 'The job was cancelled before its turn.',
};

export function refusalText(refusal: AnyRefusal, subject: string): string {
  const wording = Object.hasOwn(WORDINGS, refusal.reason) ? WORDINGS[refusal.reason] : undefined;
  return wording?.(subject, refusal) ?? `Refused for ${subject}: ${refusal.reason}.`;
}
