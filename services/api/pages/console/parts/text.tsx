import type { ComponentChildren, JSX } from 'preact';
import { linkTo } from '../data/address';
import { hasFeature } from '../data/api';
import { moment, shortId } from '../data/format';

export type Tone = 'plain' | 'accent' | 'cool' | 'good' | 'warn' | 'bad';

const STATUS_TONES: Record<string, Tone> = {
  succeeded: 'good',
  confirmed: 'good',
  sent: 'good',
  verified: 'good',
  consumed: 'good',
  queued: 'accent',
  pending: 'accent',
  waiting: 'accent',
  held: 'cool',
  offered: 'cool',
  rejected: 'warn',
  started: 'warn',
  failed: 'bad',
};

export function Pill({ tone, children }: { tone: Tone; children: ComponentChildren }): JSX.Element {
  return <span class={`pill ${tone}`}>{children}</span>;
}

/** Of a job, an order, a delivery or a verification. */
export function Status({ of }: { of: string }): JSX.Element {
  return <Pill tone={STATUS_TONES[of] ?? 'plain'}>{of}</Pill>;
}

/** A user's text. It cannot turn the words around it, and is whole in its tooltip if it is cut. */
export function Name({ of }: { of: string | null | undefined }): JSX.Element {
  return of ? <bdi title={of}>{of}</bdi> : <span class="quiet">–</span>;
}

export function NameLink({ screen, id }: { screen: string; id: string }): JSX.Element {
  return (
    <a href={linkTo(screen, id)}>
      <Name of={id} />
    </a>
  );
}

export function IdLink({ screen, id }: { screen: string; id: string }): JSX.Element {
  return (
    <a class="id" href={linkTo(screen, id)} title={id}>
      {shortId(id)}
    </a>
  );
}

/** A job's key, as a link if it names something that has a screen. */
export function Key({ of }: { of: string }): JSX.Element {
  const [, kind, id] = /^(item|coupon|order):(.+)$/.exec(of) ?? [];
  const name = <Name of={of} />;
  return kind && hasFeature('shop') ? <a href={linkTo(`${kind}s`, id)}>{name}</a> : name;
}

export function Time({ at }: { at: string | null | undefined }): JSX.Element {
  if (!at) return <span class="quiet">–</span>;
  return (
    <time dateTime={at} title={at}>
      {moment(at)}
    </time>
  );
}

export function Json({ of }: { of: unknown }): JSX.Element {
  return <pre tabIndex={0}>{JSON.stringify(of, null, 2)}</pre>;
}

interface ActionProps {
  children: string;
  /** What it acts on. A screen reader says this after the button's text. */
  on?: string;
  primary?: boolean;
  run: () => unknown;
}

export function Action({ children, on, primary, run }: ActionProps): JSX.Element {
  return (
    <button
      class={primary ? 'primary' : undefined}
      aria-label={on && `${children} ${on}`}
      // A double click acts once.
      onClick={({ detail }) => detail < 2 && void run()}
    >
      {children}
    </button>
  );
}
