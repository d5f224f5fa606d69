import { isId } from '../jobs/ids';
import type { Job, Ledger } from '../operations/operation';
import type { NewDelivery } from '../outbox/stage';
import { stageDeliveries } from '../outbox/stage';
import type { Transaction } from '../postgres/connect';
import { query, writeRows } from '../postgres/connect';
import type { Verification } from './records';
import { addContacts, SELECT_VERIFICATIONS } from './records';
import { HOUR_MS, SmsBudget } from './sms-budget';

export const SEND = 'verification.send';

/** The recipients that one batch touches, and what the batch has changed. */
export class Recipients {
  readonly changed = new Set<Verification>();
  readonly changedContacts = new Set<string>();
  readonly deliveries: NewDelivery[] = [];
  private readonly verifications = new Map<string, Verification[]>();

  constructor(
    readonly registered: Set<string>,
    /** Present if the batch may send an SMS. */
    readonly smsBudget?: SmsBudget,
  ) {}

  /** Those that are pending, named by a job, or recent enough to count. */
  verificationsOf(key: string): Verification[] {
    const verifications = this.verifications.get(key) ?? [];
    this.verifications.set(key, verifications);
    return verifications;
  }

  pending(key: string, purpose: string): Verification | undefined {
    return this.verificationsOf(key).find((v) => v.status === 'pending' && v.purpose === purpose);
  }

  update(verification: Verification, changes: Partial<Verification>): void {
    this.changed.add(Object.assign(verification, changes));
  }

  setRegistered(key: string, registered: boolean): void {
    if (registered) this.registered.add(key);
    else this.registered.delete(key);
    this.changedContacts.add(key);
  }
}

interface Named {
  channel?: string;
  id?: string;
}

async function load(trx: Transaction, jobs: Job<Named>[]): Promise<Recipients> {
  const keys = [...new Set(jobs.flatMap((job) => job.keys))];
  const now = (jobs[0] as Job).decidedAt;
  const earliest = jobs.reduce(
    (time, job) => Math.min(time, job.acceptedAt.getTime()),
    now.getTime(),
  );
  const verifications = await query<Verification>(
    trx,
    `${SELECT_VERIFICATIONS} where recipient = any(?::text[])
       and (status = 'pending' or expires_at > ? or id = any(?::uuid[]))`,
    [keys, new Date(earliest - HOUR_MS), jobs.flatMap(({ input }) => input.id ?? []).filter(isId)],
  );
  const contacts = await query<{ recipient: string }>(
    trx,
    'select recipient from keylane.contacts where recipient = any(?::text[])',
    [keys],
  );
  const sendsSms = jobs.some(({ type, input }) => type === SEND && input.channel === 'sms');
  const recipients = new Recipients(
    new Set(contacts.map(({ recipient }) => recipient)),
    sendsSms ? await SmsBudget.lock(trx, now) : undefined,
  );
  for (const each of verifications) recipients.verificationsOf(each.recipient).push(each);
  return recipients;
}

async function write(trx: Transaction, recipients: Recipients): Promise<void> {
  const changed = [...recipients.changed];
  // Pending ones last: a recipient's old code must give way before its new one is inserted.
  await writeRows(
    trx,
    `insert into keylane.verifications
     select * from json_to_recordset(?) as v(id uuid, recipient text, purpose text, status text,
       code json, "wrongAttempts" integer, "maxAttempts" integer, "sendsPerHour" integer,
       "sentAt" timestamptz[], "resendAt" timestamptz, "expiresAt" timestamptz,
       "verifiedAt" timestamptz, "consumedAt" timestamptz)
     order by status = 'pending'
     on conflict (id) do update set status = excluded.status,
       wrong_attempts = excluded.wrong_attempts, sends_per_hour = excluded.sends_per_hour,
       sent_at = excluded.sent_at, resend_at = excluded.resend_at, expires_at = excluded.expires_at,
       verified_at = excluded.verified_at, consumed_at = excluded.consumed_at`,
    changed,
  );
  await stageDeliveries(trx, recipients.deliveries);
  const cancelled = changed.filter(({ status }) => status === 'cancelled').map(({ id }) => id);
  if (cancelled.length > 0) {
    await query(
      trx,
      `update keylane.outbox set expires_at = least(expires_at, now())
       where verification_id = any(?::uuid[]) and status <> 'sent'`,
      [cancelled],
    );
  }
  const contacts = [...recipients.changedContacts];
  await addContacts(
    trx,
    contacts.filter((key) => recipients.registered.has(key)),
  );
  const released = contacts.filter((key) => !recipients.registered.has(key));
  if (released.length > 0) {
    await query(trx, 'delete from keylane.contacts where recipient = any(?::text[])', [released]);
  }
  await recipients.smsBudget?.write(trx);
}

export const recipientLedger: Ledger<Recipients, Named> = { load, write };
