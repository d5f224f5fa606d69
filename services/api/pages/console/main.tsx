import type { JSX } from 'preact';
import { render } from 'preact';
import type { SessionView } from '../../console/session';
import type { ApiError } from './data/api';
import { get, session } from './data/api';
import { useStore } from './data/store';
import { Shell } from './shell';
import { SignIn, SignInAgain } from './sign-in';

function App({ note }: { note?: string }): JSX.Element {
  const signedIn = useStore(session);
  if (!signedIn) return <SignIn note={note} />;
  return (
    <>
      <Shell name={signedIn.name} />
      {signedIn.ended && <SignInAgain />}
    </>
  );
}

const note = await get<SessionView>('session').then(
  (found) => session.set(found),
  (error: ApiError) => (error.status === 401 ? undefined : error.message),
);

render(<App note={note ?? undefined} />, document.getElementById('app') as HTMLElement);
