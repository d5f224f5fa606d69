import type { StandardJSONSchemaV1 } from '@standard-schema/spec';
import { z } from 'zod';

/** What a value is once it has been stored as JSON and read back. */
export type AsJson<Value> = unknown extends Value
  ? Value
  : Value extends { toJSON(): infer Json }
    ? Json
    : Value extends bigint
      ? string
      : Value extends object
        ? { [Field in keyof Value]: AsJson<Value[Field]> }
        : Value;

/** Like JSON.stringify, but a bigint becomes its decimal text, which keeps every digit. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_name, inner: unknown) =>
    typeof inner === 'bigint' ? String(inner) : inner,
  );
}

/** The JSON Schema of what a schema accepts or gives, if its library can give one. */
export function jsonSchemaOf(
  schema: object,
  io: 'input' | 'output',
): Record<string, unknown> | undefined {
  try {
    if ('_zod' in schema)
      return z.toJSONSchema(schema as z.ZodType, { io, unrepresentable: 'any' });
    return (schema as StandardJSONSchemaV1)['~standard'].jsonSchema[io]({
      target: 'draft-2020-12',
    });
  } catch {
    return undefined;
  }
}
