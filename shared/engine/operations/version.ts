import { hash } from 'node:crypto';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { jsonSchemaOf } from '../../platform/input/json';

/** Where a schema keeps its fields, in JSON Schema and in the libraries' own objects. */
const FIELD_MAPS = new Set(['properties', '$defs', 'entries', 'shape']);
const CHOICES = new Set(['enum', 'const', 'options', 'literal', 'values', 'value']);
/** These change nothing of what is accepted, or may be computed anew in each process. */
const IGNORED =
  /^([~_]?(standard|run|cached)|default|fallback|message|description|title|examples|\$schema)/;

function outline(node: unknown, path: Set<object>, isFieldMap = false): unknown {
  if (typeof node === 'function') return undefined;
  if (typeof node !== 'object' || node === null || node instanceof RegExp) return String(node);
  if (path.has(node)) return 'itself';
  const inner = new Set(path).add(node);
  return Object.entries(node)
    .filter(([name]) => isFieldMap || !IGNORED.test(name))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, value]: [string, unknown]) => {
      const holdsFields = !isFieldMap && FIELD_MAPS.has(name);
      // zod 3 keeps its fields behind a function.
      const child: unknown =
        holdsFields && typeof value === 'function' ? (value as () => unknown)() : value;
      return [name, outline(child, inner, holdsFields)];
    });
}

function digest(text: string, chars: number): string {
  return hash('sha256', text, 'base64url').slice(0, chars);
}

/** The names and the texts in a JSON value. */
function wordsIn(value: unknown, words: string[] = []): string[] {
  if (typeof value === 'string') words.push(value);
  if (typeof value !== 'object' || value === null) return words;
  for (const [name, inner] of Object.entries(value)) {
    if (!Array.isArray(value)) words.push(name);
    wordsIn(inner, words);
  }
  return words;
}

/** The names of an outline's fields, and the values of its enums. */
function declaredIn(node: unknown, parent = ''): string[] {
  if (typeof node === 'string') return CHOICES.has(parent) ? [node] : [];
  return ((node ?? []) as [string, unknown][]).flatMap(([name, child]) =>
    FIELD_MAPS.has(parent)
      ? [name, ...declaredIn(child)]
      : declaredIn(child, CHOICES.has(parent) ? parent : name),
  );
}

/** A default that is computed, such as an id or today's date, may differ between two processes. */
function isConstant(value: unknown, again: unknown): boolean {
  const text = JSON.stringify(value) ?? '';
  const looksLikeTime = text.includes(String(new Date().getFullYear())) || /\d{10}/.test(text);
  return !looksLikeTime && typeof value !== 'function' && text === JSON.stringify(again);
}

/** Where a schema has defaults, and the constant ones among them. It takes two readings of one schema. */
function defaultsIn(node: unknown, again: unknown, path = new Set<unknown>()): unknown[] {
  if (typeof node !== 'object' || node === null || path.has(node)) return [];
  return Object.entries(node).flatMap(([name, value]: [string, unknown]) => {
    const other = (Object(again) as Record<string, unknown>)[name];
    if (name === 'default' && value !== undefined)
      return [isConstant(value, other) ? [value] : 'computed'];
    const inner = IGNORED.test(name) ? [] : defaultsIn(value, other, new Set(path).add(node));
    return inner.length > 0 ? [[name, inner]] : [];
  });
}

/** What a schema accepts and gives. It is the same in every process that has the same schema. */
export class SchemaVersion {
  /** Of what it accepts. */
  readonly inputId: string;
  /** Also of its defaults and of what it gives. */
  readonly id: string;
  /** Each field name and choice that it declares, to its digest. */
  private readonly words: Map<string, string>;
  private readonly digests: Set<string>;

  constructor(schema: StandardSchemaV1) {
    const read = (): object => jsonSchemaOf(schema, 'input') ?? schema;
    const shape = outline(read(), new Set());
    const output = outline(jsonSchemaOf(schema, 'output'), new Set());
    this.inputId = digest(JSON.stringify(shape ?? null), 11);
    this.id = `${this.inputId}.${digest(JSON.stringify([output, defaultsIn(read(), read())]), 6)}`;
    this.words = new Map(declaredIn(shape).map((word) => [word, digest(word, 5)]));
    this.digests = new Set(this.words.values());
  }

  /** What a job carries: the id, and the declared words that were sent. */
  stamp(sent: unknown): string {
    const used = new Set<string>();
    for (const word of wordsIn(sent))
      if (this.words.has(word)) used.add(this.words.get(word) as string);
    return [this.id, ...used].join(' ');
  }

  /** A schema that drops a field which was sent, such as `currency`, would take yen for euros. */
  declaresAllOf(stamp: string): boolean {
    return stamp
      .split(' ')
      .slice(1)
      .every((word) => this.digests.has(word));
  }
}

export function versionIdOf(stamp: string): string {
  return stamp.split(' ', 1)[0] as string;
}
