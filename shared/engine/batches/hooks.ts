import { describeError } from '../../platform/logs/logger';
import { withDeadline } from '../../platform/pacing/waits';
import type { FinalJob } from '../jobs/job';
import { findRecords } from '../jobs/records';
import type { Catalog } from '../operations/catalog';
import type { Operation } from '../operations/operation';
import type { Imposed, LaneJob, LaneStore } from '../scheduling/ports';
import { errorKindOf } from './decide';
import type { BatchParts } from './parts';

const RESOLVE_DEADLINE_MS = 5000;

/**
 * Looks up the real keys of jobs that name only an id, and sets them on the jobs. If a look-up throws, its
 * jobs are halved until the job at fault is alone, and that job is given in `failed`. `unknown` has the
 * jobs whose operation this worker lacks.
 */
export async function resolveKeys(
  { db, operations, guard }: BatchParts,
  jobs: LaneJob[],
): ReturnType<LaneStore['resolveKeys']> {
  const resolve = async (operation: Operation, named: LaneJob[]): Promise<Imposed[]> => {
    const inputs = named.map(({ input }) => input);
    const lookUp = async (): Promise<(string[] | undefined)[] | undefined> =>
      operation.resolveKeys?.(db, inputs);
    const [found] = await guard(async () => {
      const ending = await withDeadline(
        Promise.allSettled([lookUp()]),
        RESOLVE_DEADLINE_MS,
        'A look-up of keys',
      );
      if (ending[0].status === 'rejected' && errorKindOf(ending[0].reason) !== 'defect')
        throw ending[0].reason;
      return ending;
    });
    if (found.status === 'fulfilled') {
      named.forEach((job, index) => {
        const keys = found.value?.[index];
        if (keys?.length) job.keys = [...new Set(keys)];
      });
      return [];
    }
    if (named.length === 1)
      return named.map((job) => ({
        job,
        ending: { status: 'failed', error: describeError(found.reason) },
      }));
    const half = named.length >> 1;
    return [
      ...(await resolve(operation, named.slice(0, half))),
      ...(await resolve(operation, named.slice(half))),
    ];
  };
  const naming = [...new Set(jobs.map(({ type }) => type))].flatMap((type) => {
    const operation = operations.get(type);
    return operation?.resolveKeys
      ? resolve(
          operation,
          jobs.filter((job) => job.type === type),
        )
      : [];
  });
  const failed = (await Promise.all(naming)).flat();
  const strange = jobs.filter(({ namesId, type }) => namesId && !operations.has(type));
  if (strange.length === 0) return { failed, unknown: [] };
  // A job that has a record already, for example because an admin has failed it, needs no keys any more.
  const ids = strange.map(({ id }) => id);
  const records = await guard(() => findRecords(db, 'id', ids));
  return { failed, unknown: strange.filter((_, index) => !records[index]) };
}

/** Runs each operation's `afterCommit` for its jobs. Gives the error, by job id, wherever that failed. */
export async function runAfterCommit(
  operations: Catalog,
  jobs: FinalJob[],
  limitMs: number,
): Promise<Map<string, string>> {
  const errors = new Map<string, string>();
  await Promise.all(
    [...new Set(jobs.map(({ type }) => type))].map(async (type) => {
      const ofType = jobs.filter((job) => job.type === type);
      const run = async (): Promise<unknown> => operations.get(type)?.afterCommit?.(ofType);
      await withDeadline(run(), limitMs, 'afterCommit').catch((error) => {
        for (const { id } of ofType)
          errors.set(id, `The work after its commit failed: ${describeError(error)}`);
      });
    }),
  );
  return errors;
}
