import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { TIME_ZONE } from '../data/format';

/** What is wrong with what was typed, in words that follow the field's label. */
export class FieldFault extends Error {}

type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

export interface Field<Value> {
  label: string;
  /** Takes a whole row of the form. */
  wide?: boolean;
  view(name: string): JSX.Element;
  /** Takes the controls that have the field's name. Throws a FieldFault. */
  read(controls: Control[]): Value;
}

interface Extras {
  hint?: string;
  wide?: boolean;
  placeholder?: string;
}

/** A value that was typed is sent even if it is the one shown, which a queued change may be about to replace. */
const edited = new WeakSet<Control>();

function input<Value>(
  label: string,
  { hint, wide, placeholder }: Extras,
  attributes: { defaultValue: string } | { defaultValue: string; type: 'datetime-local' },
  parse: (text: string) => Value,
): Field<Value> {
  return {
    label,
    wide,
    view: (name) => (
      <>
        <label for={name}>{label}</label>
        <input
          {...attributes}
          id={name}
          name={name}
          placeholder={placeholder}
          autocomplete="off"
          onInput={({ currentTarget }) => edited.add(currentTarget)}
          aria-describedby={hint && `${name}-hint`}
        />
        {hint && <small id={`${name}-hint`}>{hint}</small>}
      </>
    ),
    read([control]) {
      // A date that is half typed has an empty value, and must not pass for no date.
      if (control?.validity.badInput) throw new FieldFault('must be a whole date and time');
      if (!control?.value.trim()) throw new FieldFault('is required');
      return parse(control.value.trim());
    },
  };
}

/** Undefined if nothing was typed in it, so that it is not sent, and null if it was emptied. */
export function optional<Value>(field: Field<Value>): Field<Value | null | undefined> {
  return {
    ...field,
    read(controls) {
      const control = controls[0] as HTMLInputElement;
      const { value, validity } = control;
      if (validity.badInput) return field.read(controls);
      if (!edited.has(control)) return undefined;
      return value.trim() === '' ? null : field.read(controls);
    },
  };
}

export function text(label: string, initial?: string | null, extras: Extras = {}): Field<string> {
  return input(label, extras, { defaultValue: initial ?? '' }, (typed) => typed);
}

/** Takes thousands that are set off by commas or spaces. "1.000" and "1,5" could mean two things. */
function parseWhole(typed: string): number {
  const plain = typed.normalize('NFKC').replace(/^\p{Dash}/u, '-');
  if (!/^[+-]?(\d{1,15}|\d{1,3}([, ]\d{3}){1,4})$/.test(plain)) {
    throw new FieldFault('must be a whole number, such as 1500');
  }
  return Number(plain.replace(/[, ]/g, ''));
}

export function whole(label: string, initial?: number | null, extras: Extras = {}): Field<number> {
  return input(label, extras, { defaultValue: String(initial ?? '') }, parseWhole);
}

/** As a datetime-local control gives it back. */
function wallClock(date: Date): string {
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 19).replace(/:00$/, '');
}

function parseTime(typed: string): string {
  const year = parseInt(typed);
  if (year < 1971 || year > 9997) throw new FieldFault(`cannot be in the year ${year}`);
  const date = new Date(typed);
  if (!typed.startsWith(wallClock(date))) {
    throw new FieldFault(`does not exist in ${TIME_ZONE}, where the clocks skip that time`);
  }
  return date.toISOString();
}

export function time(label: string, initial?: string | null, extras: Extras = {}): Field<string> {
  const defaultValue = initial ? wallClock(new Date(initial)) : '';
  const hint = `In ${TIME_ZONE} time.`;
  // The text alone would not say which of two hours is meant when the clocks go back.
  const parse = (typed: string): string =>
    initial && typed === defaultValue ? initial : parseTime(typed);
  return input(label, { hint, ...extras }, { type: 'datetime-local', defaultValue }, parse);
}

export function check(label: string, initial: boolean): Field<boolean> {
  return {
    label,
    wide: true,
    view: (name) => (
      <label class="check">
        <input type="checkbox" name={name} defaultChecked={initial} /> {label}
      </label>
    ),
    read: ([control]) => (control as HTMLInputElement).checked,
  };
}

/** With no options it shows nothing. Otherwise one must be chosen, so that none is by accident. */
export function choice(label: string, options: string[] = []): Field<string | undefined> {
  return {
    label,
    wide: true,
    view: (name) =>
      options.length === 0 ? (
        <></>
      ) : (
        <>
          <label for={name}>{label}</label>
          <select id={name} name={name}>
            <option value="">Choose one</option>
            {options.map((option) => (
              <option value={option}>{option}</option>
            ))}
          </select>
        </>
      ),
    read([control]) {
      if (control?.value === '') throw new FieldFault('is required');
      return control?.value;
    },
  };
}

function VariantRows({ name }: { name: string }): JSX.Element {
  const [rows, setRows] = useState(0);
  return (
    <>
      {Array.from({ length: rows }, (_, row) => (
        <div class="pair">
          <input name={name} aria-label={`Variant ${row + 1}`} placeholder="Its name, such as M" />
          <input name={name} aria-label={`Stock of variant ${row + 1}`} placeholder="Its stock" />
        </div>
      ))}
      <button type="button" onClick={() => setRows(rows + 1)}>
        Add a variant
      </button>
    </>
  );
}

/** Undefined if none is filled in. */
export function variants(label: string): Field<{ name: string; stock: number }[] | undefined> {
  return {
    label,
    wide: true,
    view: (name) => <VariantRows name={name} />,
    read(controls) {
      const typed = controls.map(({ value }) => value.trim());
      const filled = [];
      for (let at = 0; at < typed.length; at += 2) {
        const [name, stock] = typed.slice(at, at + 2);
        if (name && stock) filled.push({ name, stock: parseWhole(stock) });
        else if (name || stock) throw new FieldFault('need both a name and a stock');
      }
      return filled.length > 0 ? filled : undefined;
    },
  };
}
