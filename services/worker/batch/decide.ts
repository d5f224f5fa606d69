import { describeError } from '../../../shared/logs/logger';
import type {
  BatchedOperation,
  HandledOperation,
  Job,
  Operation,
} from '../../../shared/operations/operation';
import type { Outcome } from '../../../shared/operations/outcome';
import type { Transaction } from '../../../shared/postgres/connect';
import { query } from '../../../shared/postgres/connect';
import { blamingOperation, troubleOf } from './trouble';

const MAX_OUTCOME_CHARS = 1024 * 1024;
/** A refusal's details stand beside these on the job. */
const JOB_FIELDS = new Set(
  'id type key keys status sequence result reason error ahead acceptedAt finishedAt'.split(' '),
);

export type Verdict = Outcome | { status: 'failed'; error: string; events?: undefined };

export interface Case {
  job: Job;
  operation: Operation;
  verdict?: Verdict;
}

function checked(outcome: Outcome | undefined, { name }: Operation): Outcome {
  const wellFormed =
    outcome?.status === 'succeeded' ||
    (outcome?.status === 'rejected' && typeof outcome.reason === 'string');
  if (!wellFormed) {
    // An async decide: its rejection would otherwise end the process.
    void Promise.resolve(outcome).catch(() => undefined);
    throw new TypeError(`${name} must return succeed(…) or reject(…), and decide cannot be async`);
  }
  const stated = outcome.status === 'succeeded' ? outcome.result : outcome.details;
  if ((JSON.stringify(stated) ?? '').length > MAX_OUTCOME_CHARS) {
    throw new RangeError(`The outcome of ${name} is longer than ${MAX_OUTCOME_CHARS} characters`);
  }
  if (outcome.status === 'rejected' && stated) {
    const clash = Object.keys(stated).find((field) => JOB_FIELDS.has(field));
    if (clash) throw new TypeError(`A refusal of ${name} cannot have a detail named ${clash}`);
  }
  return outcome;
}

/**
 * Groups cases by ledger, so that each is loaded once. A group is closed early only where another
 * ledger touches one of its keys, which keeps every key in order.
 */
function groupsOf(cases: Case[]): Case[][] {
  const groups: Case[][] = [];
  const groupOfLedger = new Map<unknown, number>();
  const lastGroupOfKey = new Map<string, number>();
  for (const each of cases) {
    const { operation, job } = each;
    const ledger = 'ledger' in operation ? operation.ledger : undefined;
    const open = groupOfLedger.get(ledger) ?? -1;
    const inOrder = open >= 0 && job.keys.every((key) => (lastGroupOfKey.get(key) ?? -1) <= open);
    const index = inOrder ? open : groups.push([]) - 1;
    groups[index]?.push(each);
    groupOfLedger.set(ledger, index);
    for (const key of job.keys) lastGroupOfKey.set(key, index);
  }
  return groups;
}

async function decideTogether(trx: Transaction, group: Case[]): Promise<void> {
  const { ledger } = group[0]?.operation as BatchedOperation;
  const state = await ledger.load(
    trx,
    group.map(({ job }) => job),
  );
  for (const each of group) {
    const operation = each.operation as BatchedOperation;
    each.verdict = checked(operation.decide(state, each.job), operation);
  }
  await ledger.write(trx, state);
}

async function handleAlone(trx: Transaction, { job, operation }: Case): Promise<Verdict> {
  let verdict: Verdict;
  await query(trx, 'savepoint keylane_job');
  try {
    verdict = await blamingOperation(async () =>
      checked(await (operation as HandledOperation).handle(trx, job), operation),
    );
  } catch (error) {
    if (troubleOf(error) !== 'defect') throw error;
    verdict = { status: 'failed', error: describeError(error) };
  }
  const undo = verdict.status === 'succeeded' ? '' : 'rollback to keylane_job; ';
  await query(trx, `${undo}release keylane_job`);
  return verdict;
}

function refuseToEnd(): never {
  throw new Error('An operation must not commit or roll back; return reject(…) to undo its writes');
}

/** Gives every case its verdict and writes the effects. */
export async function decideAll(trx: Transaction, cases: Case[]): Promise<void> {
  // An early commit would store effects without their outcomes.
  // eslint-disable-next-line @typescript-eslint/unbound-method
  const { commit, rollback } = trx;
  Object.assign(trx, { commit: refuseToEnd, rollback: refuseToEnd });
  try {
    for (const group of groupsOf(cases)) {
      if ('ledger' in (group[0] as Case).operation) {
        await blamingOperation(() => decideTogether(trx, group));
      } else {
        for (const each of group) each.verdict = await handleAlone(trx, each);
      }
    }
  } finally {
    Object.assign(trx, { commit, rollback });
  }
}
