import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Store, useStore } from '../data/store';
import type { Attempt, Outcome } from './attempt';
import { outcomeOf } from './attempt';
import type { Field } from './fields';
import { FieldFault } from './fields';
import { useWarningOnLeaving } from './leaving';
import { announce } from './notices';

type Values = Record<string, unknown>;

export interface Form<Typed extends Values> {
  /** Names the change and what it is made to. Its notice has the same title. */
  title: string;
  explanation?: string;
  /** The button that sends it. */
  verb: string;
  danger?: boolean;
  /** Named as the request names them, so that the API's errors find their labels. */
  fields?: { [Name in keyof Typed]: Field<Typed[Name]> };
  /** Gives what to send, or why there is nothing to. */
  prepare(values: Typed): Attempt | string;
}

const opened = new Store<{ id: number; form: Form<Values> } | undefined>(undefined);
let lastId = 0;

export function openForm<Typed extends Values>(form: Form<Typed>): void {
  opened.set({ id: (lastId += 1), form });
}

function controlsOf(element: HTMLFormElement, name: string): HTMLInputElement[] {
  return [...element.querySelectorAll<HTMLInputElement>(`[name="${name}"]`)];
}

function readForm(form: Form<Values>, element: HTMLFormElement): Attempt | Outcome {
  const values: Values = {};
  for (const [name, field] of Object.entries(form.fields ?? {})) {
    try {
      values[name] = field.read(controlsOf(element, name));
    } catch (error) {
      if (!(error instanceof FieldFault)) throw error;
      return { state: 'refused', text: `${name}: ${error.message}`, field: name };
    }
  }
  const attempt = form.prepare(values);
  return typeof attempt === 'string' ? { state: 'refused', text: attempt } : attempt;
}

/** Turns "closesAt: must be later than opensAt" into "Closes must be later than Opens." */
function inLabels(outcome: Outcome, { fields = {} }: Form<Values>): Outcome {
  const { field = '' } = outcome;
  // A part of the request may have a field of its own, or belong to the field of the whole.
  const name = field in fields ? field : (field.split('.')[0] ?? '');
  const label = fields[name]?.label;
  if (!label) return outcome;
  const why = outcome.text
    .slice(`${field}: `.length)
    .replace(/\b[a-z]+[A-Z]\w*/g, (word) => fields[word]?.label ?? word);
  return { ...outcome, field: name, text: `${label} ${why}.` };
}

/** Each opening has a dialog of its own, so a late reply can only ever reach the one that asked. */
function FormDialog({ id, form }: { id: number; form: Form<Values> }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const element = useRef<HTMLFormElement>(null);
  const [sending, setSending] = useState(false);
  const [shown, setShown] = useState<Outcome>();
  const unsure = shown?.state === 'unsure';
  const { title, explanation, verb, danger, fields = {} } = form;

  useWarningOnLeaving(sending || unsure);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    // Over another screen, it would seem to be about that one.
    const close = (): void => dialog.current?.close();
    addEventListener('hashchange', close);
    return () => removeEventListener('hashchange', close);
  }, []);
  useEffect(() => {
    if (shown?.field && element.current) controlsOf(element.current, shown.field)[0]?.focus();
  }, [shown]);

  const submit = async (target: HTMLFormElement): Promise<void> => {
    const attempt = readForm(form, target);
    if (typeof attempt !== 'function') return setShown(inLabels(attempt, form));
    setSending(true);
    const outcome = inLabels(
      await (unsure && shown.next ? shown.next() : outcomeOf(attempt)),
      form,
    );
    setSending(false);
    const staysOpen = outcome.state === 'refused' || outcome.state === 'unsure';
    if (staysOpen && dialog.current?.open) return setShown(outcome);
    setShown(undefined);
    announce(title, outcome);
    dialog.current?.close();
  };

  const closed = (): void => {
    if (unsure && !sending) announce(title, shown);
    if (opened.value?.id === id) opened.set(undefined);
  };

  return (
    <dialog ref={dialog} aria-labelledby="form-title" onClose={closed}>
      <form
        ref={element}
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          if (!sending) void submit(event.currentTarget);
        }}
      >
        <h2 id="form-title">{title}</h2>
        {explanation && <p class="quiet">{explanation}</p>}
        {/* What may have gone through can be sent again only as it was. */}
        <fieldset disabled={sending || unsure}>
          {Object.entries(fields).map(([name, field]) => (
            <div class={field.wide ? 'field wide' : 'field'}>{field.view(name)}</div>
          ))}
        </fieldset>
        <p class={`fault ${unsure ? 'warn' : 'bad'}`} role="alert">
          {shown && `${shown.text} `}
          {shown?.link && (
            <a href={shown.link.href} onClick={() => dialog.current?.close()}>
              {shown.link.text}
            </a>
          )}
        </p>
        <footer>
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
          <button
            class={danger ? 'primary danger' : 'primary'}
            aria-disabled={sending}
            // The double click that opened the dialog may end on this button.
            onClick={(event) => event.detail > 1 && event.preventDefault()}
          >
            {sending ? 'Sending…' : unsure ? 'Try again' : verb}
          </button>
        </footer>
      </form>
    </dialog>
  );
}

export function OpenForm(): JSX.Element | undefined {
  const open = useStore(opened);
  useEffect(() => () => opened.set(undefined), []);
  return open && <FormDialog key={open.id} {...open} />;
}
