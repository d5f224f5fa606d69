import { z } from 'zod';
import type { NewGauge } from '../../engine/metrics/state';
import type { Stores } from '../../engine/stores/stores';
import { time } from '../../platform/input/fields';
import { withDeadline } from '../../platform/pacing/waits';
import { query } from '../../platform/postgres/connect';
import { Allowances } from './allowances';
import { sendLimits, smsLimit } from './limits';
import type { Recipient } from './recipient';
import { recipientKey } from './recipient';
import type { Verification } from './records';
import { attemptsLeft, SELECT_VERIFICATIONS } from './records';
import { findRefusals } from './refusals';
import { contact, limitScope } from './schemas';
import { SIGNUP } from './sending';
import type { VerificationSettings } from './settings';
import { secondsAfter } from './times';

const METRIC_DEADLINE_MS = 1000;

const cause = {
  reason: z
    .enum([
      'already_registered',
      'already_verified',
      'cooldown',
      'too_many_attempts',
      'too_many_sends',
    ])
    .describe('As a send is refused with it. The first two refuse only a sign-up.'),
  scope: limitScope.optional(),
};

export const standingView = contact.extend({
  blocks: z
    .array(z.object({ ...cause, until: time.optional().describe('When it ends by itself.') }))
    .describe(
      'What refuses a send now. A requester is known only if a send of theirs was refused.',
    ),
  refusals: z
    .array(
      z.object({
        ...cause,
        sends: z.int().describe('How many sends were refused for this reason.'),
        lastAt: time.describe('When the latest of them was.'),
      }),
    )
    .describe('Newest first. Each is kept for an hour after its latest send.'),
});

export type Standing = z.output<typeof standingView>;

type Parts = Pick<Stores<VerificationSettings>, 'db' | 'settings'>;
type Block = Omit<Standing['blocks'][number], 'until'> & { until: Date | null };

function blocksOfCode(code: Verification, { codeRenewSeconds }: VerificationSettings): Block[] {
  if (code.status === 'verified')
    return code.purpose === SIGNUP ? [{ reason: 'already_verified', until: code.expiresAt }] : [];
  if (attemptsLeft(code) > 0) return [{ reason: 'cooldown', until: code.resendAt }];
  return [{ reason: 'too_many_attempts', until: secondsAfter(code.expiresAt, -codeRenewSeconds) }];
}

/** What keeps a code from being sent to the recipient, by the limits in this process's settings. */
export async function readStanding(
  { db, settings }: Parts,
  recipient: Recipient,
): Promise<Standing> {
  const key = recipientKey(recipient);
  const [refusals, registrations, codes] = await Promise.all([
    findRefusals(db, key),
    query(db, 'select from keylane.contacts where recipient = ?', [key]),
    query<Verification>(
      db,
      `${SELECT_VERIFICATIONS} where recipient = ? and status in ('pending', 'verified')`,
      [key],
    ),
  ]);
  const requester = refusals.find((each) => each.requester)?.requester ?? undefined;
  const limits = sendLimits({ ...recipient, requester, rules: settings });
  const allowances = await Allowances.read(
    db,
    limits.map(({ id }) => id),
  );
  const timed: Block[] = [
    ...codes.flatMap((code) => blocksOfCode(code, settings)),
    ...limits.map((limit): Block => ({
      reason: 'too_many_sends',
      scope: limit.scope,
      until: allowances.roomAt(limit),
    })),
  ];
  return {
    ...recipient,
    blocks: [
      ...registrations.map(() => ({ reason: 'already_registered' as const })),
      ...timed.flatMap(({ until, ...block }) =>
        until && until > new Date() ? { ...block, until: until.toISOString() } : [],
      ),
    ],
    refusals: refusals.map(({ reason, scope, sends, lastAt }) => ({
      reason,
      scope: scope ?? undefined,
      sends,
      lastAt: lastAt.toISOString(),
    })),
  };
}

/** If the hourly cap on all SMS is reached, gives the time until which every SMS is refused. */
export async function smsCappedUntil({ db, settings }: Parts): Promise<Date | undefined> {
  const limit = smsLimit(settings);
  const roomAt = (await Allowances.read(db, [limit.id])).roomAt(limit);
  return roomAt > new Date() ? roomAt : undefined;
}

/** The series is left out while PostgreSQL does not answer. */
export async function measureSmsCap(parts: Parts, gauge: NewGauge): Promise<void> {
  const reading = withDeadline(smsCappedUntil(parts), METRIC_DEADLINE_MS, 'PostgreSQL');
  const isReached = await reading.then(Boolean, () => undefined);
  if (isReached === undefined) return;
  gauge('sms_cap_reached', '1 while the hourly cap refuses every SMS.').set(Number(isReached));
}
