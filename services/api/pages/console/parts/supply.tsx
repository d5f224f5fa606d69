// What items and coupons have in common: a supply that runs down, and rules on who may take from it.
import type { ComponentChildren, JSX } from 'preact';
import type { CouponView } from '../../../../../shared/features/shop/coupons/schemas';
import type { Field } from '../changes/fields';
import { optional, time } from '../changes/fields';
import { now } from '../data/clock';
import { count, moment } from '../data/format';
import type { Tone } from './text';
import { Pill, Time } from './text';

type Rules = Pick<CouponView, 'perUserLimit' | 'opensAt' | 'closesAt'>;
type Part = [tone: Tone, units: number, label: string];

/** What the parts leave of the total is still available. */
export function Meter({ total, parts }: { total: number; parts: Part[] }): JSX.Element {
  const words = parts.map(([, units, label]) => `${count(units)} ${label}`).join(', ');
  return (
    <div class="meter" role="img" aria-label={words} title={words}>
      {parts.map(([tone, units]) => (
        <span class={tone} style={{ width: `${(100 * units) / (total || 1)}%` }} />
      ))}
    </div>
  );
}

export function Left({ available, total }: { available: number; total: number }): JSX.Element {
  return (
    <>
      <b>{count(available)}</b> <span class="quiet">of {count(total)}</span>
    </>
  );
}

export function Figures({ parts }: { parts: Part[] }): JSX.Element {
  return (
    <dl class="figures">
      {parts.map(([tone, units, label]) => (
        <div>
          <dt class={`key ${tone}`}>{label}</dt>
          <dd>{count(units)}</dd>
        </div>
      ))}
    </dl>
  );
}

export function SaleState(
  props: Rules & { available: number; whenNoneLeft?: string },
): JSX.Element {
  const { opensAt, closesAt, available, whenNoneLeft = 'sold out' } = props;
  if (closesAt && Date.parse(closesAt) <= now()) return <Pill tone="plain">closed</Pill>;
  if (opensAt && Date.parse(opensAt) > now()) {
    return (
      <span title={`Opens ${moment(opensAt)}`}>
        <Pill tone="accent">not open yet</Pill>
      </span>
    );
  }
  if (available > 0) return <Pill tone="good">open</Pill>;
  return <Pill tone="warn">{whenNoneLeft}</Pill>;
}

export function ruleFacts(rules: Rules): Record<string, ComponentChildren> {
  return {
    'Limit per user': rules.perUserLimit ? count(rules.perUserLimit) : 'None',
    Opens: rules.opensAt ? <Time at={rules.opensAt} /> : 'At once',
    Closes: rules.closesAt ? <Time at={rules.closesAt} /> : 'Never',
  };
}

export function windowFields(
  rules?: Rules,
): Record<'opensAt' | 'closesAt', Field<string | null | undefined>> {
  return {
    opensAt: optional(time('Opens', rules?.opensAt)),
    closesAt: optional(time('Closes', rules?.closesAt)),
  };
}

export const NOTHING_CHANGED = 'Nothing has been changed.';

export function isUnchanged(changes: object): boolean {
  return Object.values(changes).every((value) => value === undefined);
}
