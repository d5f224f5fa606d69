import { z } from 'zod';
import { isoTime } from '../../../engine/jobs/times';
import type { RefusalFor } from '../../../engine/operations/outcome';
import { reject } from '../../../engine/operations/outcome';
import { instant, time, wholeNumber } from '../../../platform/input/fields';

/** Who may take from a limited supply, and when. Items and coupons both follow these. */
export interface Rules {
  perUserLimit: number | null;
  opensAt: Date | null;
  closesAt: Date | null;
}

export const MAX_SUPPLY = 1_000_000_000;

export const supply = wholeNumber(0, MAX_SUPPLY);

const LIMIT = 'The most that one user may have.';
const OPENS = 'Requests accepted before this are refused with `not_open`.';
const CLOSES = 'Requests accepted from then on are refused with `closed`.';

export const ruleFields = {
  perUserLimit: wholeNumber(1, MAX_SUPPLY).nullish().describe(LIMIT),
  opensAt: instant.nullish().describe(OPENS),
  closesAt: instant.nullish().describe(CLOSES),
};

export type RuleChanges = z.output<z.ZodObject<typeof ruleFields>>;

export const rulesView = z.object({
  perUserLimit: z.int().nullable().describe(LIMIT),
  opensAt: time.nullable().describe(OPENS),
  closesAt: time.nullable().describe(CLOSES),
});

export function viewOfRules({
  perUserLimit,
  opensAt,
  closesAt,
}: Rules): z.output<typeof rulesView> {
  return {
    perUserLimit,
    opensAt: opensAt?.toISOString() ?? null,
    closesAt: closesAt?.toISOString() ?? null,
  };
}

export const NO_RULES: Rules = { perUserLimit: null, opensAt: null, closesAt: null };

export function changedTime(text: string | null | undefined, was: Date | null): Date | null {
  return text === undefined ? was : text === null ? null : new Date(text);
}

/** A field that is absent stays as it is; null clears it. */
export function changedRules(rules: Rules, changes: RuleChanges): Rules {
  return {
    perUserLimit: changes.perUserLimit === undefined ? rules.perUserLimit : changes.perUserLimit,
    opensAt: changedTime(changes.opensAt, rules.opensAt),
    closesAt: changedTime(changes.closesAt, rules.closesAt),
  };
}

export function opensBeforeClosing({ opensAt, closesAt }: Rules | RuleChanges): boolean {
  return !opensAt || !closesAt || opensAt < closesAt;
}

export const WINDOW_FAULT = { path: ['closesAt'], error: 'must be later than opensAt' };

type WindowRefusal = { reason: 'not_open'; opensAt: string } | { reason: 'closed' };

/** The window is judged by when the request was accepted, so a backlog costs nobody their turn. */
export function windowRefusal<Details extends object>(
  { opensAt, closesAt }: Rules,
  acceptedAt: Date,
  details: Details,
): (RefusalFor<WindowRefusal> & { details?: Details }) | undefined {
  if (opensAt && acceptedAt < opensAt) {
    return reject('not_open', { ...details, opensAt: isoTime(opensAt) });
  }
  return closesAt && acceptedAt >= closesAt ? reject('closed', details) : undefined;
}

/** The columns behind Rules, as both tables name them. */
export const RULE_COLUMNS =
  'per_user_limit as "perUserLimit", opens_at as "opensAt", closes_at as "closesAt"';
