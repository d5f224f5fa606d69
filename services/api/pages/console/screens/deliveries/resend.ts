import type {
  DeliveryView,
  ResendReceipt,
} from '../../../../../../shared/features/deliveries/schemas';
import type { Outcome } from '../../changes/attempt';
import { openForm } from '../../changes/form';
import { perform } from '../../changes/notices';
import { linkTo } from '../../data/address';
import { get, path, post } from '../../data/api';
import { plural, shortId } from '../../data/format';
import { STRANDED } from '../../data/health';

export function subjectOf({ kind, event }: DeliveryView): string {
  return { webhook: event ?? 'webhook', email: 'code by email', sms: 'code by SMS' }[kind];
}

export function deliveryName(delivery: DeliveryView): string {
  return `${subjectOf(delivery)} to ${delivery.target} (${shortId(delivery.id)})`;
}

function outcomeOf(delivery: DeliveryView): Outcome {
  const { id, status, error, stranded } = delivery;
  const link = { href: linkTo('deliveries', id), text: 'Show the delivery' };
  if (status === 'sent') return { state: 'done', text: 'It was delivered.' };
  if (status !== 'queued') return { state: 'refused', text: `It failed again: ${error}.`, link };
  const why = stranded ? STRANDED : error;
  return {
    state: 'pending',
    text: why ? `Not delivered: ${why}. It stays queued.` : 'Queued again.',
    link,
    next: async () => outcomeOf(await get<DeliveryView>(path`deliveries/${id}`)),
  };
}

export function resend(delivery: DeliveryView): Promise<void> {
  return perform(`Resend ${deliveryName(delivery)}`, async () =>
    outcomeOf(await post<DeliveryView>(path`deliveries/${delivery.id}/resend`)),
  );
}

async function resendAll(): Promise<Outcome> {
  let total = 0;
  let cursor: string | undefined;
  do {
    const { resent, nextCursor } = await post<ResendReceipt>('deliveries/resend', { cursor });
    total += resent;
    cursor = nextCursor ?? undefined;
  } while (cursor);
  const queued = `Queued ${plural(total, 'delivery', 'deliveries')} again. Each stays under Not delivered until it gets through.`;
  return { state: 'done', text: total > 0 ? queued : 'No failed delivery can be sent again.' };
}

export function openResendAll(): void {
  openForm({
    title: 'Resend all failed deliveries',
    explanation: 'Every failed webhook is queued again, and every failed code that is still valid.',
    verb: 'Resend all',
    prepare: () => resendAll,
  });
}
