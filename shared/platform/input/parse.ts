import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { z } from 'zod';
import type { Problem } from './problem';
import { invalid } from './problem';

export const MAX_NESTING = 16;

function isPlainObject(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function textFault(text: string): string | undefined {
  if (text.includes('\0')) return 'must not contain the NUL character';
  return text.isWellFormed() ? undefined : 'must be valid Unicode';
}

/**
 * Refuses what would not survive JSON, Redis and PostgreSQL unchanged. Gives about how many
 * characters of JSON the value takes.
 */
export function assertStorable(value: unknown, path: string[] = []): number {
  let fault: string | undefined;
  let size = typeof value === 'string' ? value.length + 3 : 5;
  if (typeof value === 'string') fault = textFault(value);
  else if (typeof value === 'number') fault = Number.isFinite(value) ? undefined : 'is too large';
  else if (value === null || value === undefined || typeof value === 'boolean') return size;
  else if (typeof value !== 'object' || !(Array.isArray(value) || isPlainObject(value))) {
    fault = 'must be plain JSON';
  } else if (path.length >= MAX_NESTING) fault = `is nested deeper than ${MAX_NESTING} levels`;
  else {
    for (const name of Object.keys(value)) {
      fault ??= textFault(name);
      path.push(name);
      size += name.length + assertStorable((value as Record<string, unknown>)[name], path);
      path.pop();
    }
  }
  if (fault) throw invalid(path.join('.') || 'body', fault);
  return size;
}

function valueAt(root: unknown, path: PropertyKey[]): unknown {
  return path.reduce((value, key) => (Object(value) as Record<PropertyKey, unknown>)[key], root);
}

/** What zod and Valibot add to the standard form of an issue. */
type Issue = StandardSchemaV1.Issue & { code?: string; keys?: string[]; expected?: unknown };

function problemOf(issues: readonly Issue[], raw: unknown, whole = 'body'): Problem {
  const pathOf = ({ path = [] }: Issue): PropertyKey[] =>
    Array.from(path, (step) => (typeof step === 'object' ? step.key : step));
  // A misspelt field gives two issues: an unknown field and a missing one. The unknown field is the
  // cause, so it is reported.
  const stray = issues.find(
    ({ code, expected }) => code === 'unrecognized_keys' || expected === 'never',
  );
  if (stray)
    return invalid(
      [...pathOf(stray), ...(stray.keys?.slice(0, 1) ?? [])].join('.'),
      'is not a known field',
    );
  const issue = issues[0] as Issue;
  const missing = issue.code !== 'custom' && valueAt(raw, pathOf(issue)) === undefined;
  return invalid(pathOf(issue).join('.') || whole, missing ? 'is required' : issue.message);
}

/**
 * Gives the clean form of `raw`, or throws a 400 that names the field at fault. If the fault is in
 * no single field, the 400 names `whole`.
 */
export function parseShape<Output>(
  schema: z.ZodType<Output>,
  raw: unknown,
  whole?: string,
): Output {
  const parsed = schema.safeParse(raw);
  if (parsed.success) return parsed.data;
  throw problemOf(parsed.error.issues, raw, whole);
}

/** Like `parseShape`, and also refuses input that could not be stored. */
export function parseInput<Output>(schema: z.ZodType<Output>, raw: unknown): Output {
  assertStorable(raw);
  return parseShape(schema, raw);
}

/**
 * zod is not called through its Standard Schema interface. That interface first tries a schema
 * synchronously, and abandons any asynchronous check that it meets. Such a check would run twice,
 * and would end the process if the abandoned run threw.
 */
async function parseZod<Output>(schema: z.ZodType<Output>, raw: unknown): Promise<Output> {
  const parsed = await schema.safeParseAsync(raw);
  if (parsed.success) return parsed.data;
  throw problemOf(parsed.error.issues, raw);
}

/**
 * Like `parseShape`, for a schema of any library. Gives undefined if the schema is asynchronous.
 */
export function parseStandardNow<Output>(
  schema: StandardSchemaV1<unknown, Output>,
  raw: unknown,
): { value: Output } | undefined {
  const parsed = schema['~standard'].validate(raw);
  if ('then' in parsed) return void parsed.catch(() => undefined);
  if (parsed.issues) throw problemOf(parsed.issues, raw);
  return parsed;
}

/** Like `parseInput`, for a schema of any library. The schema may be asynchronous. */
export async function parseStandard<Output>(
  schema: StandardSchemaV1<unknown, Output>,
  raw: unknown,
): Promise<Output> {
  assertStorable(raw);
  if ('safeParseAsync' in schema) return await parseZod(schema as z.ZodType<Output>, raw);
  const parsed = await schema['~standard'].validate(raw);
  if (parsed.issues) throw problemOf(parsed.issues, raw);
  return parsed.value;
}
