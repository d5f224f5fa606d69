// During a deploy, a job may be accepted under one version of its schema and run under another. Each job
// therefore carries a stamp of the schema that accepted it. From the stamp, a worker sees whether its own
// schema is the same, and if not, whether its schema still declares every field that the caller sent.
import { hash } from 'node:crypto';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { jsonSchemaOf } from '../../platform/input/json';

/** Where a schema keeps its fields, in JSON Schema and in the libraries' own objects. */
const FIELD_MAPS = new Set(['properties', '$defs', 'entries', 'shape']);
/**
 * Properties that are left out of an outline. They do not affect what a schema accepts, or they may differ
 * from process to process.
 */
const IGNORED =
  /^([~_]?(standard|run|cached)|default|fallback|message|description|title|examples|\$schema)/;

/** Reduces a schema to sorted, nested pairs of name and value, from which a stable digest can be made. */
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

/** The names of the fields in a JSON value, at every depth. */
function namesIn(value: unknown, names: string[] = []): string[] {
  if (typeof value !== 'object' || value === null) return names;
  for (const [name, inner] of Object.entries(value)) {
    if (!Array.isArray(value)) names.push(name);
    namesIn(inner, names);
  }
  return names;
}

/** The names of an outline's fields. */
function declaredIn(node: unknown, parent = ''): string[] {
  if (typeof node === 'string') return [];
  return ((node ?? []) as [string, unknown][]).flatMap(([name, child]) =>
    FIELD_MAPS.has(parent) ? [name, ...declaredIn(child)] : declaredIn(child, name),
  );
}

/**
 * Whether a default is a constant, judged from two readings of it. A computed default, such as a new id or
 * today's date, may differ between processes, and so must stay out of the version.
 */
export function isConstant(value: unknown, again: unknown): boolean {
  const text = JSON.stringify(value) ?? '';
  const looksLikeTime = text.includes(String(new Date().getFullYear())) || /\d{10}/.test(text);
  return !looksLikeTime && typeof value !== 'function' && text === JSON.stringify(again);
}

/**
 * Lists where a schema has defaults, with the values of the constant ones. `node` and `again` are two
 * readings of the same schema, so that a computed default shows as a difference between them.
 */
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

/** Identifies what a schema accepts and gives. It is the same in every process that has the same schema. */
export class SchemaVersion {
  /** A digest of what the schema accepts. */
  readonly inputId: string;
  /** `inputId`, a dot, and a digest of the schema's defaults and output. */
  readonly id: string;
  /** Maps each field name that the schema declares to a short digest of it. */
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

  /** Gives the `version` that a job carries: the id, and the digests of the declared fields that were sent. */
  stamp(sent: unknown): string {
    const used = new Set<string>();
    for (const word of namesIn(sent))
      if (this.words.has(word)) used.add(this.words.get(word) as string);
    return [this.id, ...used].join(' ');
  }

  /**
   * Whether this schema declares every field in a job's stamp. If it does not, it might drop a field that
   * the caller sent. For example, a schema without `currency` would take an amount in yen for euros.
   */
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
