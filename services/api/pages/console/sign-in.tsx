import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { SessionView } from '../../console/session';
import { ApiError, call, get, session } from './data/api';
import { refreshAll } from './data/live';

const NOT_A_KEY = 'That is not a key of this deployment.';
const NOT_FOR_ADMINS = 'That key is not an admin key. The console needs one.';
const NO_COOKIE = 'The key is right, but the session did not hold. The console needs cookies.';

async function signIn(typed: string): Promise<string | undefined> {
  const key = typed.trim().replace(/^bearer\s+/i, '');
  if (!/^[!-~]+$/.test(key)) return NOT_A_KEY;
  let accepted = false;
  try {
    await call('POST', 'session', undefined, { Authorization: `Bearer ${key}` });
    accepted = true;
    session.set(await get<SessionView>('session'));
    refreshAll();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.status === 401) return accepted ? NO_COOKIE : NOT_A_KEY;
    return error.status === 403 ? NOT_FOR_ADMINS : error.message;
  }
}

export function SignIn({ note }: { note?: string }): JSX.Element {
  const key = useRef<HTMLInputElement>(null);
  const [fault, setFault] = useState(note);
  useEffect(() => {
    document.title = 'Keylane console';
    key.current?.focus();
  }, []);
  const submit = (event: Event): void => {
    event.preventDefault();
    setFault(undefined);
    void signIn(key.current?.value ?? '').then(setFault);
  };
  return (
    <main>
      <form class="card sign-in" onSubmit={submit}>
        <img src="console/assets/logo.svg" alt="" width="44" height="44" />
        <h1>Keylane console</h1>
        <input autocomplete="username" value="admin" hidden />
        <div class="field">
          <label for="key">Admin key</label>
          <input ref={key} id="key" type="password" autocomplete="current-password" required />
        </div>
        <p class="fault bad" role="alert">
          {fault}
        </p>
        <button class="primary">Sign in</button>
        <p class="quiet">
          The key is sent once and is not stored. You stay signed in for 12 hours.
        </p>
      </form>
    </main>
  );
}

/** Covers the page and leaves it as it was, with its open form and the changes that it follows. */
export function SignInAgain(): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const cover = (): void => dialog.current?.showModal();
  useLayoutEffect(cover, []);
  return (
    <dialog ref={dialog} class="cover" aria-label="Sign in again" onClose={cover}>
      <SignIn note="Your session has ended. Sign in to go on where you were." />
    </dialog>
  );
}
