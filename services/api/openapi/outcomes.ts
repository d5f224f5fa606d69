import { BUILT_IN_REASONS, ENGINE_REASONS } from './reasons';
import type { JsonSchema } from './schemas';

const fieldOf = (schema: JsonSchema | undefined, name: string): JsonSchema | undefined =>
  schema?.properties?.[name] as JsonSchema | undefined;

function reasonsOf(job: JsonSchema): string[] {
  const reason = fieldOf(job, 'reason');
  return (reason?.enum ?? [reason?.const]).filter((word) => typeof word === 'string');
}

/** Each field's name as code, with a question mark if it may be absent. */
function namesOf({ properties = {}, required = [] }: JsonSchema): Map<string, string> {
  const labelOf = (name: string): string => `\`${name}${required.includes(name) ? '' : '?'}\``;
  return new Map(Object.keys(properties).map((name) => [name, labelOf(name)]));
}

function meaningOf({ description, enum: values }: JsonSchema = {}): string {
  const choices = values && `One of ${values.map((value) => `\`${String(value)}\``).join(', ')}.`;
  return [description, choices].filter(Boolean).join(' ');
}

function table(heads: string[], rows: (string | undefined)[][]): string {
  if (rows.length === 0) return '';
  const line = (cells: (string | undefined)[]): string =>
    `| ${cells.map((cell = '') => cell.replaceAll('|', '\\|').replace(/\s+/g, ' ')).join(' | ')} |`;
  return [heads, heads.map(() => '---'), ...rows].map(line).join('\n');
}

/** Names the forms of a final job, which a viewer would otherwise only number. */
export function withTitles(final: JsonSchema): JsonSchema {
  const anyOf = final.anyOf?.map((job) => {
    if (job.$ref) return job;
    const reasons = reasonsOf(job).join(', ');
    return { title: fieldOf(job, 'result') ? 'Succeeded' : `Rejected: ${reasons}`, ...job };
  });
  return { ...final, anyOf };
}

/** A job route's result and refusals, as Markdown. `resolve` follows a reference. */
export function outcomeTables(
  { anyOf: jobs = [] }: JsonSchema,
  builtIn: boolean,
  resolve: (schema: JsonSchema) => JsonSchema,
): string[] {
  const succeeded = resolve(jobs[0] ?? {});
  const result = resolve(fieldOf(succeeded, 'result') ?? {});
  const results = [...namesOf(result)].map(([name, label]) => [
    label,
    meaningOf(fieldOf(result, name)),
  ]);
  const meanings = new Map(Object.entries({ ...(builtIn && BUILT_IN_REASONS), ...ENGINE_REASONS }));
  const refusals = jobs.flatMap((job) => {
    const details = [...namesOf(job)]
      .filter(([name]) => name !== 'reason' && !fieldOf(succeeded, name))
      .map(([, label]) => label);
    return reasonsOf(job).map((word) => [`\`${word}\``, meanings.get(word), details.join(', ')]);
  });
  return [
    table(['Field of `result`', 'Meaning'], results),
    table(['`reason`, if rejected', 'Meaning', 'Details beside it'], refusals),
  ];
}
