import { types } from 'node:util';
import { SetupError } from '../../platform/settings/variables';
import type { Family } from '../routing/lanes';
import { assertSchedule } from './cron';

const NAME_FORM = /^[a-z][a-z\d._-]{0,99}$/i;
const HOUR_MS = 3_600_000;

/** What a field must hold, as the end of a sentence, and the test for it. */
type Rule = [wanted: string, holds: (value: unknown) => boolean];

const ofType = (type: string): Rule => [`of type ${type}`, (value) => typeof value === type];

const upTo = (most: number): Rule => [
  `a whole number from 1 to ${most}`,
  (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= most,
];

const [TEXT, FLAG, OBJECT, FUNCTION] = ['string', 'boolean', 'object', 'function'].map(ofType) as [
  Rule,
  Rule,
  Rule,
  Rule,
];
const ANYTHING: Rule = ['', () => true];

const COMMON_FIELDS: Record<string, Rule> = {
  name: TEXT,
  schema: ANYTHING,
  keys: FUNCTION,
  summary: TEXT,
  result: OBJECT,
  refusals: OBJECT,
  admin: FLAG,
  urgent: FLAG,
  cancellable: FLAG,
  timeoutMs: upTo(HOUR_MS),
  schedule: OBJECT,
  group: FUNCTION,
  onFailure: FUNCTION,
  family: OBJECT,
  lane: FUNCTION,
  enrich: FUNCTION,
};

const OPERATION_FIELDS: Record<string, Rule> = {
  ...COMMON_FIELDS,
  handle: FUNCTION,
  ledger: OBJECT,
  decide: FUNCTION,
  resolveKeys: FUNCTION,
  afterCommit: FUNCTION,
};

const TASK_FIELDS: Record<string, Rule> = {
  ...COMMON_FIELDS,
  run: FUNCTION,
  attempts: upTo(1000),
  backoffMs: upTo(HOUR_MS),
  maxBackoffMs: upTo(HOUR_MS),
  concurrency: upTo(10_000),
  groupConcurrency: upTo(10_000),
  rateLimit: OBJECT,
  latestOnly: FLAG,
};

const INNER_FIELDS: Record<string, { fields: Record<string, Rule>; required: string[] }> = {
  rateLimit: {
    fields: { count: upTo(100_000), perMs: upTo(24 * HOUR_MS), perGroup: FLAG },
    required: ['count', 'perMs'],
  },
  schedule: { fields: { cron: TEXT, timeZone: TEXT, input: ANYTHING }, required: ['cron'] },
};

function areFunctions(...values: unknown[]): boolean {
  return values.every((value) => typeof value === 'function');
}

/**
 * Refuses unknown fields as well as wrong values. If `retries` in place of `attempts` were ignored, the
 * user would never learn that the option has no effect.
 */
function assertFields(
  owner: string,
  given: object,
  rules: Record<string, Rule>,
  required: string[] = [],
): void {
  for (const field of new Set([...Object.keys(given), ...required])) {
    const value = (given as Record<string, unknown>)[field];
    if (value === undefined && !required.includes(field)) continue;
    if (!Object.hasOwn(rules, field))
      throw new SetupError(
        `${owner} cannot have ${field}. Its fields are: ${Object.keys(rules).join(', ')}`,
      );
    const [wanted, holds] = rules[field] as Rule;
    if (!holds(value)) throw new SetupError(`${owner} needs its ${field} to be ${wanted}`);
  }
}

/** Throws a SetupError that names the field at fault. */
export function assertDefinition(candidate: unknown): void {
  const given = Object(candidate) as Record<string, unknown>;
  const { name, schema, keys, decide, handle, run } = given;
  if (typeof name !== 'string' || !NAME_FORM.test(name)) {
    throw new SetupError(
      'An operation needs a name of up to 100 letters, digits, dots, dashes or underscores',
    );
  }
  const isTask = 'run' in given;
  const owner = `The ${isTask ? 'task' : 'operation'} ${name}`;
  const lacking = (what: string): Error => new SetupError(`${owner} needs ${what}`);
  const { '~standard': standard } = Object(schema) as { '~standard'?: { validate?: unknown } };
  if (!areFunctions(standard?.validate)) throw lacking('a zod schema, or another Standard Schema');
  if (!areFunctions(keys)) throw lacking('a keys function');
  const { load, write, read, changes } = Object(given.ledger) as Record<string, unknown>;
  const hasLedger = areFunctions(load, write) || areFunctions(read, changes);
  if (isTask && !areFunctions(run)) throw lacking('a run function');
  if (!isTask && areFunctions(handle) === (hasLedger && areFunctions(decide)))
    throw lacking('either handle, or decide and a ledger with load and write');

  assertFields(owner, given, isTask ? TASK_FIELDS : OPERATION_FIELDS);
  for (const [field, { fields, required }] of Object.entries(INNER_FIELDS)) {
    if (given[field] !== undefined)
      assertFields(`The ${field} of ${name}`, Object(given[field]) as object, fields, required);
  }
  const { perGroup } = Object(given.rateLimit) as { perGroup?: boolean };
  if (!given.group && (given.groupConcurrency || perGroup))
    throw lacking('a group function, since it has a limit for each group');
  if (!isTask && (given.family as Family | undefined)?.laneless)
    throw lacking('to be a task, since its family has no lanes');
  if (types.isAsyncFunction(given.onFailure)) throw lacking('an onFailure that is not async');
  if (given.schedule) assertSchedule(name, given.schedule as { cron: string });
}
