import { SetupError } from '../../platform/settings/variables';

const NAME_FORM = /^[a-z][a-z\d._-]{0,63}$/i;
const HOUR_MS = 3_600_000;

/** Whole numbers, from 1 to these. */
const MAXIMA = { timeoutMs: HOUR_MS, attempts: 1000, backoffMs: HOUR_MS, concurrency: 10_000 };
/** What only a transaction, or the lane that runs it, can serve. */
const NOT_FOR_TASKS = ['handle', 'decide', 'ledger', 'resolveKeys', 'afterCommit'];

const OPTIONAL_FIELDS: Record<string, string> = {
  ...{ summary: 'string', admin: 'boolean', urgent: 'boolean', timeoutMs: 'number' },
  ...{ family: 'object', result: 'object', refusals: 'object' },
  ...{ lane: 'function', enrich: 'function', resolveKeys: 'function', afterCommit: 'function' },
};

function areFunctions(...values: unknown[]): boolean {
  return values.every((value) => typeof value === 'function');
}

/** Throws a SetupError that names the field at fault. */
export function assertDefinition(candidate: unknown): void {
  const given = Object(candidate) as Record<string, unknown>;
  const { name, schema, keys, decide, handle, run } = given;
  if (typeof name !== 'string' || !NAME_FORM.test(name)) {
    throw new SetupError(
      'An operation needs a name of up to 64 letters, digits, dots, dashes or underscores',
    );
  }
  const lacking = (what: string): Error => new SetupError(`The operation ${name} needs ${what}`);
  const { '~standard': standard } = Object(schema) as { '~standard'?: { validate?: unknown } };
  if (!areFunctions(standard?.validate)) throw lacking('a zod schema, or another Standard Schema');
  if (!areFunctions(keys)) throw lacking('a keys function');
  const { load, write, read, changes } = Object(given.ledger) as Record<string, unknown>;
  const hasLedger = areFunctions(load, write) || areFunctions(read, changes);
  if ('run' in given) {
    if (!areFunctions(run)) throw lacking('a run function');
    const stray = NOT_FOR_TASKS.find((field) => given[field] !== undefined);
    if (stray) throw new SetupError(`The task ${name} has run, so it cannot have ${stray}`);
  } else if (areFunctions(handle) === (hasLedger && areFunctions(decide))) {
    throw lacking('either handle, or decide and a ledger with load and write');
  }
  for (const [field, type] of Object.entries(OPTIONAL_FIELDS)) {
    if (given[field] !== undefined && typeof given[field] !== type)
      throw lacking(`its ${field} to be of type ${type}`);
  }
  for (const [field, most] of Object.entries(MAXIMA)) {
    const value = given[field] ?? 1;
    if (!Number.isInteger(value) || Number(value) < 1 || Number(value) > most)
      throw lacking(`its ${field} to be a whole number from 1 to ${most}`);
  }
}
