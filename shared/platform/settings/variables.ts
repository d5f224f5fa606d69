import { z } from 'zod';
import { wholeNumber } from '../input/fields';

/** A fault in how Keylane is set up. The command line prints the message alone. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
}

export interface Variable<Value> {
  name: string;
  schema: z.ZodType<Value>;
  /**
   * The variable says how long data is kept. All processes then use the largest value that any of
   * them has.
   */
  keepsData?: true;
}

export type Environment = Record<string, string | undefined>;

export type VariableTable = Record<string, Variable<unknown>>;

export type ValuesOf<Table> = {
  [Key in keyof Table]: Table[Key] extends Variable<infer Value> ? Value : never;
};

export function variable<Value>(name: string, schema: z.ZodType<Value>): Variable<Value> {
  return { name, schema };
}

export function lifetimeVariable(name: string, schema: z.ZodType<number>): Variable<number> {
  return { name, schema, keepsData: true };
}

/** A schema for text that is valid if `faultOf` gives no fault. */
export function checkedText(faultOf: (text: string) => string | undefined): z.ZodType<string> {
  return z.string().superRefine((text, context) => {
    const fault = faultOf(text);
    if (fault) context.addIssue(fault);
  });
}

export function count(min: number, max: number): z.ZodType<number> {
  return z
    .string()
    .regex(/^\d+$/, `must be a whole number from ${min} to ${max}, in digits alone`)
    .transform(Number)
    .pipe(wholeNumber(min, max));
}

export function choice<const Word extends string>(words: readonly Word[]): z.ZodType<Word, string> {
  return z
    .string()
    .toLowerCase()
    .pipe(z.enum(words, { error: `must be one of: ${words.join(', ')}` }));
}

export function list<Item>(item: z.ZodType<Item, string>): z.ZodType<Item[]> {
  return z
    .string()
    .transform((text) => text.split(/[,\n]/).flatMap((part) => tidyValue(part) ?? []))
    .pipe(z.array(item))
    .default([]);
}

/** Env files leave line ends and, under `docker run --env-file`, quotes in the value. */
export function tidyValue(text: string | undefined): string | undefined {
  // In "a","b" the quotes belong to the items of a list.
  return text?.trim().replace(/^(["'])(?!.*\1\s*,\s*\1)(.*)\1$/s, '$2') || undefined;
}

/** Reads every variable of the table and reports all faults at once, never echoing a value. */
export function readVariables<Table extends VariableTable>(
  table: Table,
  env: Environment,
  overrides: Partial<ValuesOf<Table>> = {},
): ValuesOf<Table> {
  const faults = Object.keys(overrides)
    .filter((key) => !Object.hasOwn(table, key))
    .map((key) => `${key} is not a setting`);
  const values: Record<string, unknown> = {};
  for (const [key, { name, schema }] of Object.entries(table)) {
    const override = overrides[key];
    const text = tidyValue(override === undefined ? env[name] : String(override));
    const parsed = schema.safeParse(text);
    const label = override === undefined ? name : `${key} (${name})`;
    if (parsed.success) values[key] = parsed.data;
    else faults.push(`${label} ${text ? parsed.error.issues[0]?.message : 'is required'}`);
  }
  if (faults.length > 0) throw new SetupError(faults.join('\n'));
  return values as ValuesOf<Table>;
}
