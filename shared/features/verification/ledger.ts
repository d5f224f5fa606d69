import type { JobToRead, PipelinedLedger } from '../../engine/operations/operation';
import { isId } from '../../engine/routing/ids';
import type { Sql, Statement } from '../../platform/postgres/connect';
import { query, writeRows } from '../../platform/postgres/connect';
import type { NewDelivery } from '../deliveries/stage';
import { stageDeliveries, withdrawDeliveries } from '../deliveries/stage';
import { Allowances, HOUR_MS } from './allowances';
import type { CheckLimitsInput, SendLimitsInput } from './limits';
import { liftedAllowances, sendLimits, wrongCodeLimits } from './limits';
import type { Verification } from './records';
import { ADD_CONTACTS, attemptsLeft, SELECT_VERIFICATIONS } from './records';
import type { RefusedSend } from './refusals';
import { recordRefusals } from './refusals';

export const SEND = 'verification.send';
export const CHECK = 'verification.check';
export const LIFT = 'contact.lift-limits';

/** The recipients that one batch touches, and what the batch has changed. */
export class Recipients {
  readonly changed = new Set<Verification>();
  readonly changedContacts = new Set<string>();
  readonly deliveries: NewDelivery[] = [];
  readonly refusals: RefusedSend[] = [];
  private readonly verifications = new Map<string, Verification[]>();

  constructor(
    readonly registered: Set<string>,
    readonly allowances: Allowances,
  ) {}

  /**
   * Gives the recipient's verifications that were loaded: those that are pending, are named by a
   * job, or ended within the last hour.
   */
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

/** The allowances that deciding the job may draw on. */
function allowancesOf({ type, input }: JobToRead): string[] {
  if (type === SEND) return sendLimits(input as SendLimitsInput).map(({ id }) => id);
  if (type === CHECK) return wrongCodeLimits(input as CheckLimitsInput).map(({ id }) => id);
  return type === LIFT ? liftedAllowances(input as SendLimitsInput) : [];
}

async function read(sql: Sql, jobs: JobToRead<Named>[]): Promise<Recipients> {
  const keys = [...new Set(jobs.flatMap((job) => job.keys))];
  const now = (jobs[0] as JobToRead).decidedAt;
  const earliest = jobs.reduce(
    (time, job) => Math.min(time, job.acceptedAt.getTime()),
    now.getTime(),
  );
  const ids = jobs.flatMap(({ input }) => input.id ?? []).filter(isId);
  const [verifications, contacts, allowances] = await Promise.all([
    query<Verification>(
      sql,
      `${SELECT_VERIFICATIONS} where recipient = any(?::text[])
         and (status = 'pending' or expires_at > ? or id = any(?::uuid[]) or pass_id = any(?::uuid[]))`,
      [keys, new Date(earliest - HOUR_MS), ids, ids],
    ),
    query<{ recipient: string }>(
      sql,
      'select recipient from keylane.contacts where recipient = any(?::text[])',
      [keys],
    ),
    // The locks are taken last, so that other lanes wait for them as briefly as possible.
    Allowances.lock(sql, jobs.flatMap(allowancesOf)),
  ]);
  const recipients = new Recipients(
    new Set(contacts.map(({ recipient }) => recipient)),
    allowances,
  );
  for (const each of verifications) recipients.verificationsOf(each.recipient).push(each);
  return recipients;
}

// Pending verifications are written last. A recipient may have only one for each purpose, so the
// old code must be cancelled before the new one is inserted.
const SAVE_VERIFICATIONS = `
  insert into keylane.verifications (id, recipient, purpose, status, code, wrong_attempts,
    max_attempts, sends_per_hour, sent_at, resend_at, expires_at, verified_at, consumed_at,
    pass_id, job_id)
  select * from json_to_recordset(?) as v(id uuid, recipient text, purpose text, status text,
    code json, "wrongAttempts" integer, "maxAttempts" integer, "sendsPerHour" integer,
    "sentAt" timestamptz[], "resendAt" timestamptz, "expiresAt" timestamptz,
    "verifiedAt" timestamptz, "consumedAt" timestamptz, "passId" uuid, "jobId" uuid)
  order by status = 'pending'
  on conflict (id) do update set status = excluded.status,
    wrong_attempts = excluded.wrong_attempts, sends_per_hour = excluded.sends_per_hour,
    sent_at = excluded.sent_at, resend_at = excluded.resend_at, expires_at = excluded.expires_at,
    verified_at = excluded.verified_at, consumed_at = excluded.consumed_at,
    pass_id = excluded.pass_id`;

const RELEASE_CONTACTS = `
  delete from keylane.contacts where recipient = any(array(select json_array_elements_text(?)))`;

/** Whether its code can no longer pass, so that sending it would be of no use. */
function isSpent(verification: Verification): boolean {
  return verification.status !== 'pending' || attemptsLeft(verification) === 0;
}

function changes({ registered, deliveries, allowances, ...recipients }: Recipients): Statement[] {
  const changed = [...recipients.changed];
  const contacts = [...recipients.changedContacts];
  return [
    ...writeRows(SAVE_VERIFICATIONS, changed),
    ...stageDeliveries(deliveries),
    ...withdrawDeliveries(changed.filter(isSpent).map(({ id }) => id)),
    ...recordRefusals(recipients.refusals),
    ...writeRows(
      ADD_CONTACTS,
      contacts.filter((key) => registered.has(key)),
    ),
    ...writeRows(
      RELEASE_CONTACTS,
      contacts.filter((key) => !registered.has(key)),
    ),
    ...allowances.changes(),
  ];
}

export const recipientLedger: PipelinedLedger<Recipients, Named> = { read, changes };
