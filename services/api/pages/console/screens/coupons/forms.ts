import type { InputOf } from '../../../../../../client/shapes';
import type {
  changeCoupon,
  createCoupon,
} from '../../../../../../shared/features/shop/coupons/operations';
import type { CouponView } from '../../../../../../shared/features/shop/coupons/schemas';
import type { Attempt } from '../../changes/attempt';
import { jobAttempt } from '../../changes/attempt';
import { optional, text, whole } from '../../changes/fields';
import { openForm } from '../../changes/form';
import { path } from '../../data/api';
import { isUnchanged, NOTHING_CHANGED, windowFields } from '../../parts/supply';
import { afterQueuedChanges } from '../queued-changes';

function change(
  code: string,
  body: Omit<InputOf<typeof changeCoupon>, 'code'>,
  done: string,
): Attempt {
  return jobAttempt({
    method: 'PATCH',
    route: path`coupons/${code}`,
    body,
    subject: code,
    done: () => done,
  });
}

export function openNewCoupon(): void {
  openForm({
    title: 'New coupon',
    verb: 'Create',
    fields: {
      code: text('Code', '', { wide: true, hint: 'Case, spaces and dashes make no difference.' }),
      quantity: whole('Quantity'),
      perUserLimit: whole('Limit per user', 1),
      ...windowFields(),
    },
    prepare: (body) =>
      jobAttempt({
        route: 'coupons',
        body: body satisfies InputOf<typeof createCoupon>,
        subject: body.code,
        done: ({ code }: Pick<CouponView, 'code'>) => `Created ${code}.`,
      }),
  });
}

export async function openCouponChange(shown: CouponView): Promise<void> {
  const { code } = shown;
  const [coupon, note] = await afterQueuedChanges(shown, {
    key: `coupon:${code}`,
    type: 'coupon.change',
  });
  openForm({
    title: `Change ${code}`,
    explanation: note,
    verb: 'Save',
    fields: {
      quantity: optional(whole('Quantity', coupon.quantity)),
      perUserLimit: optional(whole('Limit per user', coupon.perUserLimit)),
      ...windowFields(coupon),
    },
    prepare(changes) {
      const { quantity, perUserLimit } = changes;
      if (quantity === null) return 'Quantity is required.';
      if (perUserLimit === null) return 'Limit per user is required.';
      if (isUnchanged(changes)) return NOTHING_CHANGED;
      return change(code, { ...changes, quantity, perUserLimit }, `Changed ${code}.`);
    },
  });
}

export function openSwitch({ code, disabled }: CouponView): void {
  const to = disabled ? 'on' : 'off';
  openForm({
    title: `Switch ${to} ${code}`,
    explanation: disabled
      ? 'It can be claimed and redeemed again.'
      : 'Nobody can claim or redeem it until you switch it on. Its claims are kept.',
    verb: `Switch ${to}`,
    prepare: () => change(code, { disabled: !disabled }, `${code} is switched ${to}.`),
  });
}
