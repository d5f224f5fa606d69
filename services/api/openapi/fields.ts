import type { z } from 'zod';

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** What every job has, whatever its operation. */
const JOB_FIELDS: Record<string, string> = {
  id: "The job's id.",
  status: 'Only `queued` is not final. A job that was rejected or failed had no effect.',
  acceptedAt: 'When the request was accepted.',
  finishedAt: 'When the job was decided.',
  result: 'What the job did.',
  reason: 'Why it was refused. Details stand beside it.',
  error: 'Why it failed.',
};

/** Names that mean the same on every built-in route. */
const COMMON_FIELDS: Record<string, string> = {
  id: 'Its id, as Keylane gave it.',
  userId: 'Your name for the buyer: case-sensitive text of up to 128 characters.',
  quantity: 'How many units.',
  jobId: "The job's id.",
  job: 'The job.',
  coupon: "The coupon's code.",
  perUserLimit: 'The most that one user may have.',
};

function withDescriptions(schema: JsonSchema, table: Record<string, string>): JsonSchema {
  if (schema.type !== 'object' || !schema.properties) return schema;
  const fields = Object.entries(schema.properties).map(([name, field]) => {
    const known = typeof field === 'object' && Object.hasOwn(table, name);
    return [
      name,
      known ? { ...field, description: field.description ?? table[name] } : field,
    ] as const;
  });
  return { ...schema, properties: Object.fromEntries(fields) };
}

/** Describes an object's fields that their own schemas do not. A user's names are left alone. */
export function describeFields(schema: JsonSchema, builtIn: boolean): JsonSchema {
  const isJob = ['id', 'type', 'key', 'status'].every((name) => schema.properties?.[name]);
  const described = isJob ? withDescriptions(schema, JOB_FIELDS) : schema;
  return builtIn ? withDescriptions(described, COMMON_FIELDS) : described;
}
