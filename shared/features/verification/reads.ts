import { z } from 'zod';
import { isId } from '../../engine/routing/ids';
import { time } from '../../platform/input/fields';
import type { Page, PageQuery } from '../../platform/input/paging';
import { readCursor, toPage } from '../../platform/input/paging';
import { query } from '../../platform/postgres/connect';
import type { DeliveryReader } from '../deliveries/reads';
import { deliveriesAbout } from '../deliveries/reads';
import type { DeliveryView } from '../deliveries/schemas';
import { deliveryView } from '../deliveries/schemas';
import type { Recipient } from './recipient';
import { recipientKey, recipientOfKey } from './recipient';
import type { Verification } from './records';
import { attemptsLeft, findVerifications, isOpen, SELECT_VERIFICATIONS } from './records';
import { contact, verificationReceipt } from './schemas';

export const verificationView = z.object({
  id: z.string().describe('The id that the send gave, whichever id was asked for.'),
  ...contact.shape,
  purpose: verificationReceipt.shape.purpose,
  status: z
    .enum(['pending', 'verified', 'consumed', 'cancelled', 'expired'])
    .describe('`verified` once the code has passed; `cancelled` if it was replaced or released.'),
  attemptsLeft: z.int().describe('How many more wrong codes it allows.'),
  sends: z.int().describe('How often the code was sent.'),
  expiresAt: time.describe(
    'When the code runs out, or once it has passed, the right to consume it.',
  ),
  verifiedAt: time.optional().describe('When the code passed.'),
  consumedAt: time.optional().describe('When it was consumed.'),
  delivery: deliveryView.optional().describe('The latest email or SMS.'),
});

export const listedVerification = verificationView.extend({
  deliveries: z.array(deliveryView).describe('One for each send, newest first.'),
});

export type VerificationView = z.output<typeof verificationView>;
export type ListedVerification = z.output<typeof listedVerification>;

function viewOf(verification: Verification, delivery?: DeliveryView): VerificationView {
  const { id, recipient, purpose, status, sentAt, expiresAt, verifiedAt, consumedAt } =
    verification;
  return {
    id,
    ...recipientOfKey(recipient),
    purpose,
    status: isOpen(verification) && expiresAt < new Date() ? 'expired' : status,
    attemptsLeft: attemptsLeft(verification),
    sends: sentAt.length,
    expiresAt: expiresAt.toISOString(),
    verifiedAt: verifiedAt?.toISOString(),
    consumedAt: consumedAt?.toISOString(),
    delivery,
  };
}

export async function readVerification(
  reader: DeliveryReader,
  id: string,
): Promise<VerificationView | undefined> {
  const [verification] = await findVerifications(reader.db, [id]);
  if (!verification) return undefined;
  const deliveries = await deliveriesAbout(reader, [verification.id]);
  return viewOf(verification, deliveries.get(verification.id)?.[0]);
}

/**
 * Matches an error that is a provider's own answer. Such an error has only the status and the
 * error's number, so anyone may see it.
 */
const PROVIDER_STATUS = /^(HTTP|SMTP) \d{3}\b/;

/**
 * For an API key without admin rights. An error that is not a provider's status may name hosts,
 * addresses or certificates, so it is replaced.
 */
export function withoutNetworkDetails(view: VerificationView): VerificationView {
  const { delivery } = view;
  if (!delivery?.error || PROVIDER_STATUS.test(delivery.error)) return view;
  const error = 'It could not be handed to the provider. An admin key shows why.';
  return { ...view, delivery: { ...delivery, error } };
}

/** Newest first. */
export async function listVerifications(
  reader: DeliveryReader,
  recipients: Recipient[],
  page: PageQuery,
): Promise<Page<ListedVerification>> {
  const before = readCursor(page, z.string().refine(isId)) ?? 'f'.repeat(32);
  // OFFSET 0 makes PostgreSQL find the rows by recipient first. Otherwise it might read the whole
  // table in the order of ids.
  const rows = await query<Verification>(
    reader.db,
    `select * from (${SELECT_VERIFICATIONS} where recipient = any(?::text[]) offset 0) v
     where id < ? order by id desc limit ?`,
    [recipients.map(recipientKey), before, page.limit + 1],
  );
  const byId = await deliveriesAbout(
    reader,
    rows.map(({ id }) => id),
  );
  const listed = rows.map((row) => {
    const deliveries = byId.get(row.id) ?? [];
    return { ...viewOf(row, deliveries[0]), deliveries };
  });
  return toPage(listed, page, ({ id }) => id);
}
