import { hash } from 'node:crypto';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { inputJsonSchema } from '../../platform/input/json';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';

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

/** What a schema accepts. It is the same in every process that has the same schema. */
export class SchemaVersion {
  readonly id: string;
  /** Each field name and choice that it declares, to its digest. */
  private readonly words: Map<string, string>;

  constructor(private readonly schema: StandardSchemaV1) {
    const shape = outline(inputJsonSchema(schema) ?? schema, new Set());
    this.id = digest(JSON.stringify(shape ?? null), 11);
    this.words = new Map(declaredIn(shape).map((word) => [word, digest(word, 5)]));
  }

  /** What a job carries: the id, and the declared words that its input uses. */
  stamp(input: unknown): string {
    const used = new Set<string>();
    for (const word of wordsIn(input))
      if (this.words.has(word)) used.add(this.words.get(word) as string);
    return [this.id, ...used].join(' ');
  }

  /**
   * Code must know every word that a job uses, or it would take yen for euros. Beyond that, later
   * code has to handle earlier input, and earlier code what its schema would have accepted.
   */
  understands(stamp: string, input: unknown, earlierIds: string[]): boolean {
    if (stamp.startsWith(this.id)) return true;
    const [id = '', ...used] = stamp.split(' ');
    const known = new Set(this.words.values());
    return (
      used.every((word) => known.has(word)) && (earlierIds.includes(id) || this.accepts(input))
    );
  }

  private accepts(input: unknown): boolean {
    try {
      const result = this.schema['~standard'].validate(structuredClone(input));
      if ('then' in result) result.catch(() => undefined);
      return !('then' in result) && !result.issues;
    } catch {
      return false;
    }
  }
}

/** Records these versions, and gives for each operation the versions that the deployment saw before. */
export async function registerVersions(
  db: Database,
  versions: Record<string, string>,
): Promise<Map<string, string[]>> {
  const json = JSON.stringify(versions);
  await query(
    db,
    `insert into keylane.operation_versions (name, version)
     select key, value from json_each_text(?) order by 1 on conflict do nothing`,
    [json],
  );
  const rows = await query<{ name: string; earlier: string[] }>(
    db,
    `select own.name, array(select version from keylane.operation_versions
                            where name = own.name and position < own.position) as earlier
     from json_each_text(?) given
     join keylane.operation_versions own on own.name = given.key and own.version = given.value`,
    [json],
  );
  return new Map(rows.map(({ name, earlier }) => [name, earlier]));
}
