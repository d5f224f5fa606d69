import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { SessionView } from '../../console/session';
import { OpenForm } from './changes/form';
import { announce, Notices } from './changes/notices';
import { address, linkTo } from './data/address';
import type { ApiError } from './data/api';
import { call, hasFeature, session } from './data/api';
import { plural } from './data/format';
import type { Health } from './data/health';
import { useHealth } from './data/health';
import { refreshAll, useLive } from './data/live';
import { useStore } from './data/store';
import { Action, Name } from './parts/text';
import { ScreenAt, sections } from './screens';
import { openLaneSwitch } from './screens/lanes';

const SESSION_EVERY_MS = 10_000;

async function signOut(): Promise<void> {
  try {
    await call('DELETE', 'session');
    session.set(null);
  } catch (error) {
    const text = `${(error as ApiError).message} You may still be signed in.`;
    announce('Sign out', { state: 'refused', text });
  }
}

function HealthPill({ overview, troubles: [worst, ...others] }: Health): JSX.Element {
  const more = others.length > 0 ? ` · ${plural(others.length, 'other issue')}` : '';
  const well = overview ? `Healthy · ${plural(overview.workers, 'worker')}` : 'Connecting…';
  return (
    <div class="health" role="status">
      <a
        class={`pill ${worst?.tone ?? (overview ? 'good' : 'plain')}`}
        href={linkTo('')}
        title={worst?.detail}
      >
        {worst ? worst.title + more : well}
      </a>
    </div>
  );
}

function searchable(): string[] {
  return [
    'ids',
    ...(hasFeature('shop') ? ['users', 'SKUs', 'coupons'] : []),
    ...(hasFeature('verification') ? ['addresses'] : []),
  ];
}

function SearchBox(): JSX.Element {
  const box = useRef<HTMLInputElement>(null);
  const search = (event: Event): void => {
    event.preventDefault();
    const q = box.current?.value.trim();
    if (!q) return;
    location.assign(linkTo('search', undefined, { q }));
    refreshAll();
  };
  return (
    <form role="search" onSubmit={search}>
      <input
        ref={box}
        type="search"
        aria-label="Search"
        placeholder={`Search ${searchable().join(', ')}`}
      />
    </form>
  );
}

export function Shell({ name }: { name: string }): JSX.Element {
  const health = useHealth();
  // Tabs share the cookie, so another may have signed in with another key.
  const signedIn = useLive<SessionView>('session', SESSION_EVERY_MS).data;
  const here = useStore(address);
  const main = useRef<HTMLElement>(null);
  const lanes = health.overview?.lanes ?? [];
  const paused = lanes.filter((lane) => lane.paused).length;
  const menu = sections().filter(
    ({ label, devOnly }) => label && (!devOnly || health.overview?.dev),
  );
  // As a page load would, so that a screen reader starts at the new screen.
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [here.screen, here.id]);

  return (
    <div class={health.stale ? 'shell stale' : 'shell'}>
      <header class="bar">
        <p class="brand">
          <img src="console/assets/logo.svg" alt="" width="26" height="26" />
          <b>Keylane</b>
        </p>
        <HealthPill {...health} />
        <SearchBox />
        <div class="actions">
          {paused > 0 && (
            <Action primary run={() => openLaneSwitch('Resume')}>
              Resume all
            </Action>
          )}
          {(paused === 0 || paused < lanes.length) && (
            <Action run={() => openLaneSwitch('Pause')}>Pause all</Action>
          )}
        </div>
      </header>
      <nav class="menu" aria-label="Screens">
        {menu.map(({ name, label }) => (
          <a key={name} href={linkTo(name)} aria-current={name === here.screen && 'page'}>
            {label}
          </a>
        ))}
        <a class="apart" href="docs" target="_blank">
          API reference
        </a>
        <p class="quiet">
          Signed in as <Name of={signedIn?.name ?? name} />
        </p>
        <Action run={signOut}>Sign out</Action>
      </nav>
      <main ref={main} tabIndex={-1}>
        <ScreenAt address={here} health={health} />
      </main>
      <OpenForm />
      <Notices />
    </div>
  );
}
