import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { address, refiltered } from '../data/address';
import type { Live } from '../data/live';
import { useStore } from '../data/store';

const TYPING_REST_MS = 250;

interface Titled {
  title: string;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

interface ScreenProps extends Titled {
  /** What kind of thing the title names. */
  kind?: string;
  badge?: ComponentChildren;
}

export function Screen({ title, kind, badge, actions, children }: ScreenProps): JSX.Element {
  useEffect(() => void (document.title = `${title} · Keylane`), [title]);
  return (
    <>
      <header class="heading">
        {kind && <p class="kind">{kind}</p>}
        <h1>
          <bdi>{title}</bdi>
        </h1>
        {badge}
        <div class="actions">{actions}</div>
      </header>
      {children}
    </>
  );
}

export function Card({ title, actions, children }: Titled): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <div class="actions">{actions}</div>
      </header>
      {children}
    </section>
  );
}

/** Label to value. Those with no value are left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }): JSX.Element {
  const facts = Object.entries(of).filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {facts.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Never passes a failed read off as an empty or a current one. */
export function Loaded<T>(props: {
  live: Live<T>;
  children: (data: T) => ComponentChildren;
}): JSX.Element {
  const { data, error } = props.live;
  return (
    <>
      {data && <div class={error ? 'loaded stale' : 'loaded'}>{props.children(data)}</div>}
      {!data && !error && <p class="empty">Loading…</p>}
      {error && (
        <p class="empty bad" role="alert">
          {data && 'This may be out of date. '}
          {error.message}
        </p>
      )}
    </>
  );
}

/** Chooses a filter of the address. `options` is value to label, and '' is the default. */
export function Tabs(props: { filter: string; options: Record<string, string> }): JSX.Element {
  const chosen = useStore(address).filter[props.filter] ?? '';
  return (
    <nav class="tabs" aria-label={`Filter by ${props.filter}`}>
      {Object.entries(props.options).map(([value, label]) => (
        <a href={refiltered({ [props.filter]: value })} aria-current={value === chosen}>
          {label}
        </a>
      ))}
    </nav>
  );
}

/** The address to which typing in a box has led, while the page is still there. */
let typedAddress: string | undefined;

/** Types a filter of the address. */
export function FilterBox({ filter, label }: { filter: string; label: string }): JSX.Element {
  const here = useStore(address);
  const box = useRef<HTMLInputElement>(null);
  const timer = useRef(0);
  useEffect(
    () => () => {
      clearTimeout(timer.current);
      typedAddress = undefined;
    },
    [],
  );
  // Going elsewhere, as by Back, replaces what was typed. A filter that another box sets does not.
  useLayoutEffect(() => {
    if (!box.current || typedAddress === location.hash) return;
    typedAddress = undefined;
    clearTimeout(timer.current);
    box.current.value = here.filter[filter] ?? '';
  }, [here]);
  const typed = (text: string): void => {
    clearTimeout(timer.current);
    const apply = (): void => {
      location.replace(refiltered({ [filter]: text.trim() }));
      typedAddress = location.hash;
    };
    timer.current = window.setTimeout(apply, TYPING_REST_MS);
  };
  return (
    <input
      ref={box}
      type="search"
      aria-label={label}
      placeholder={label}
      onInput={(event) => typed(event.currentTarget.value)}
    />
  );
}

/**
 * Chooses a filter of the address among too many values for tabs. `any` names the choice of none.
 * Without `any`, the first option is the default.
 */
export function FilterChoice(props: {
  filter: string;
  any?: string;
  options: string[];
}): JSX.Element {
  const { filter, any, options } = props;
  const chosen = useStore(address).filter[filter];
  return (
    <select
      aria-label={`Filter by ${filter}`}
      value={options.find((option) => option === chosen) ?? (any ? '' : options[0])}
      onChange={({ currentTarget }) =>
        location.replace(refiltered({ [filter]: currentTarget.value }))
      }
    >
      {any && <option value="">{any}</option>}
      {options.map((option) => (
        <option value={option}>{option}</option>
      ))}
    </select>
  );
}
