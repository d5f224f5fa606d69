import type {
  DeliveryView,
  ResendReceipt,
} from '../../../../../../shared/features/deliveries/schemas';
import type { Outcome } from '../../changes/attempt';
import { inSteps } from '../../changes/attempt';
import { openForm } from '../../changes/form';
import { perform } from '../../changes/notices';
import { linkTo } from '../../data/address';
import { get, path, post, unless } from '../../data/api';
import { moment, plural, shortId } from '../../data/format';
import { STRANDED } from '../../data/health';

export function subjectOf({ kind, event }: DeliveryView): string {
  return { webhook: event ?? 'webhook', email: 'code by email', sms: 'code by SMS' }[kind];
}

export function deliveryName(delivery: DeliveryView): string {
  return `${subjectOf(delivery)} to ${delivery.target} (${shortId(delivery.id)})`;
}

/** `triesBefore` tells the error of a new try from the one that the delivery had already. */
function outcomeOf(delivery: DeliveryView, triesBefore: number): Outcome {
  const { id, target, status, attempts, error, stranded, nextTryAt } = delivery;
  const link = { href: linkTo('deliveries', id), text: 'Show the delivery' };
  if (status === 'sent') return { state: 'done', text: `It was delivered to ${target}.` };
  if (status === 'expired')
    return { state: 'refused', text: 'It has expired, and is not sent.', link };
  if (status === 'failed')
    return { state: 'refused', text: `It failed again at ${target}: ${error}.`, link };
  if (stranded)
    return { state: 'refused', text: `Not delivered: ${STRANDED}. It stays queued.`, link };
  if (nextTryAt && attempts > triesBefore) {
    const text = `Not delivered to ${target}: ${error}. Its next try is at ${moment(nextTryAt)}.`;
    return { state: 'refused', text, link };
  }
  const next = async (): Promise<Outcome> => outcomeOf(await read(id), triesBefore);
  return { state: 'pending', text: 'Queued, and not delivered yet.', link, next };
}

function read(id: string): Promise<DeliveryView> {
  return get<DeliveryView>(path`deliveries/${id}`);
}

export function resend(delivery: DeliveryView): Promise<void> {
  const { id } = delivery;
  return perform(`Resend ${subjectOf(delivery)} (${shortId(id)})`, async () => {
    const queued = await post<DeliveryView>(path`deliveries/${id}/resend`).catch(unless(409));
    if (queued) return outcomeOf(queued, queued.attempts);
    // A colleague, or a try whose answer was lost, may have sent it.
    const { status, target } = await read(id);
    if (status === 'sent') return { state: 'done', text: `It was already delivered to ${target}.` };
    return { state: 'refused', text: 'It is of no more use, so nothing was sent.' };
  });
}

function resentText(receipts: ResendReceipt[]): string {
  const total = receipts.reduce((sum, { resent, hurried }) => sum + resent + hurried, 0);
  if (total === 0) return 'No delivery is failed or waiting for its next try, so nothing was sent.';
  return `Queued ${plural(total, 'delivery', 'deliveries')} to go now. Each stays under Not delivered until it gets through.`;
}

export function openResendAll(): void {
  openForm({
    title: 'Resend all deliveries',
    explanation:
      'Every webhook that has failed or waits for its next try goes now, and so does every such code that can still be used.',
    verb: 'Resend all now',
    prepare: () => inSteps('deliveries/resend', {}, resentText),
  });
}
