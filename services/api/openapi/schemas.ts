import { z } from 'zod';
import { jsonSchemaOf } from '../../../shared/platform/input/json';
import { describeFields } from './fields';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

const HOME = '#/components/schemas/';

function convert(schema: z.ZodType, io: 'input' | 'output' = 'input'): JsonSchema {
  const json = { ...z.toJSONSchema(schema, { io, unrepresentable: 'any', override: tidy }) };
  delete json.$schema;
  return json;
}

function tidy({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  // These say nothing that `integer` and `format` do not.
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (['date-time', 'uuid'].includes(jsonSchema.format ?? '')) delete jsonSchema.pattern;
}

/** A copy in which `change` has seen every object, innermost first. */
function rewrite(schema: JsonSchema, change: (node: JsonSchema) => JsonSchema): JsonSchema {
  return JSON.parse(JSON.stringify(schema), (_name, value: unknown) =>
    typeof value === 'object' && value !== null ? change(value as JsonSchema) : value,
  ) as JsonSchema;
}

/** Turns zod schemas into the JSON Schemas of one document, and collects those that are named. */
export class Schemas {
  readonly named: Record<string, JsonSchema> = {};

  reply(schema: z.ZodType, builtIn = true): JsonSchema {
    return rewrite(convert(schema), (found) => {
      const node = describeFields(found, builtIn);
      // A user's title could be that of a built-in schema.
      if (!builtIn || typeof node.title !== 'string') return node;
      // A description beside a title is that of the field which holds it.
      const { description, ...named } = node;
      this.named[node.title] ??= named;
      return { $ref: HOME + node.title, description };
    });
  }

  /** Gives the reference to it. */
  add(route: string, part: string, schema: JsonSchema): JsonSchema {
    this.named[partName(route, part)] = schema;
    return { $ref: HOME + partName(route, part) };
  }

  resolve(schema: JsonSchema): JsonSchema {
    return this.named[schema.$ref?.slice(HOME.length) ?? ''] ?? schema;
  }

  /** What a caller sends, before it is cleaned. `name` is unique to the route. */
  request(schema: object, name: string, builtIn = true): JsonSchema {
    // An operation may bring a schema that validates but cannot describe itself.
    const json: JsonSchema =
      '_zod' in schema
        ? convert(schema as z.ZodType)
        : { ...(jsonSchemaOf(schema, 'input') ?? { type: 'object' }), $schema: undefined };
    // A recursive or shared part refers to the root of its schema, which here is the document.
    const rebased = rewrite(json, (node) => {
      if (typeof node.$ref !== 'string' || !node.$ref.startsWith('#'))
        return describeFields(node, builtIn);
      const part = /^#\/\$defs\/(.*)/.exec(node.$ref)?.[1];
      return { ...node, $ref: HOME + partName(name, part) };
    });
    const { $defs = {}, ...root } = rebased;
    for (const [part, each] of Object.entries($defs)) this.named[partName(name, part)] = each;
    if (JSON.stringify(json).includes('"$ref":"#"')) this.named[partName(name)] = root;
    return root;
  }

  /** A query arrives as text, so its bounds and defaults are on the side that has been read. */
  query(schema: z.ZodType): JsonSchema {
    const sent = convert(schema);
    const read = convert(schema, 'output').properties ?? {};
    const fields = Object.entries(sent.properties ?? {}).map(
      ([name, field]) => [name, Object.assign({}, field, read[name])] as const,
    );
    return describeFields({ ...sent, properties: Object.fromEntries(fields) }, true);
  }
}

function partName(route: string, part = 'input'): string {
  return `${route}.${part.replace(/~[01]|[^\w.-]/g, '_')}`;
}
