import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { session } from '../data/api';
import { refreshAll } from '../data/live';
import { Store, useStore } from '../data/store';
import type { Attempt, Outcome } from './attempt';
import { outcomeOf } from './attempt';
import { useWarningOnLeaving } from './leaving';

const LOOK_EVERY_MS = 1000;
/** Only what went well goes away by itself. */
const DONE_SHOWN_MS = 8000;
const TONES = { done: 'good', pending: 'accent', refused: 'bad', unsure: 'warn' };

interface Notice {
  id: number;
  title: string;
  first: Outcome;
}

const notices = new Store<Notice[]>([]);
let lastId = 0;

/** Shows what came of a change, and follows it to its end if it is pending. */
export function announce(title: string, first: Outcome): void {
  if (session.value) notices.set([...notices.value, { id: (lastId += 1), title, first }]);
}

/** For a change that needs no form. */
export async function perform(title: string, attempt: Attempt): Promise<void> {
  announce(title, await outcomeOf(attempt));
}

function NoticeView({ id, title, first }: Notice): JSX.Element {
  const [outcome, setOutcome] = useState(first);
  const { state, text, link, next } = outcome;
  useWarningOnLeaving(state === 'pending' || state === 'unsure');
  const dismiss = (): void => notices.set(notices.value.filter((each) => each.id !== id));
  useEffect(() => {
    const look = async (): Promise<void> => {
      // A look that fails changes nothing that is known; the copy starts the next one.
      const later = (await next?.().catch(() => undefined)) ?? { ...outcome };
      if (later.state !== 'pending') refreshAll();
      setOutcome(later);
    };
    let timer: number | undefined;
    if (state === 'done') timer = window.setTimeout(dismiss, DONE_SHOWN_MS);
    if (state === 'pending') timer = window.setTimeout(() => void look(), LOOK_EVERY_MS);
    return () => clearTimeout(timer);
  }, [outcome]);
  return (
    <div class={`notice ${TONES[state]}`}>
      <p>
        <b>{title}</b>
        <span>
          {text} {link && <a href={link.href}>{link.text}</a>}
        </span>
      </p>
      {state === 'unsure' && (
        <button aria-label={`Try again: ${title}`} onClick={() => void next?.().then(setOutcome)}>
          Try again
        </button>
      )}
      <button class="bare" aria-label={`Dismiss: ${title}`} onClick={dismiss}>
        ×
      </button>
    </div>
  );
}

export function Notices(): JSX.Element {
  // Whoever signs in next has no business with these.
  useEffect(() => () => notices.set([]), []);
  return (
    <div class="notices" role="log" aria-label="Notices">
      {useStore(notices).map((notice) => (
        <NoticeView key={notice.id} {...notice} />
      ))}
    </div>
  );
}
