import type { Queue } from 'bullmq';
import type { Router } from 'express';
import type { Deployment } from '../../shared/engine/deployment/deployment';
import { joinDeployment } from '../../shared/engine/deployment/deployment';
import type { Feature } from '../../shared/engine/deployment/feature';
import { familiesOf } from '../../shared/engine/deployment/feature';
import { cancelJob } from '../../shared/engine/intake/cancel';
import { Intake } from '../../shared/engine/intake/intake';
import type {
  AnyRefusal,
  Cancellation,
  EngineRefusal,
  FinalJob,
  JobView,
} from '../../shared/engine/jobs/job';
import type { EnqueueOptions, Operation } from '../../shared/engine/operations/operation';
import { assertOptions } from '../../shared/engine/operations/options';
import { readTimes } from '../../shared/engine/operations/times';
import { queueOf } from '../../shared/engine/queues/bullmq';
import { laneKeys } from '../../shared/engine/queues/keys';
import { migrateDatabase } from '../../shared/engine/stores/migrate';
import type { CallerTransaction } from '../../shared/engine/timers/intake';
import { assertTransaction } from '../../shared/engine/timers/intake';
import type { Settings } from '../../shared/features';
import { chosenFeatures, features as builtInFeatures, readSettings } from '../../shared/features';
import { notFound } from '../../shared/platform/input/problem';
import type { HeldLock } from '../../shared/platform/locks/lease';
import type { LockOptions } from '../../shared/platform/locks/options';
import type { Logger } from '../../shared/platform/logs/logger';
import { createLogger } from '../../shared/platform/logs/logger';
import { pause } from '../../shared/platform/pacing/waits';
import type { Database } from '../../shared/platform/postgres/connect';
import type * as Routes from '../api/router';
import type { RunningWorker } from '../worker/worker';
import { startWorker } from '../worker/worker';

const DEFAULT_TIMEOUT_MS = 30_000;
const CLOSE_LOOK_MS = 5;
const MAX_TIMEOUT_MS = 3_600_000;

/** Any setting may be given here; those that are not come from the environment. */
export interface KeylaneOptions extends Partial<Omit<Settings, 'features'>> {
  /** The names of the built-in features to run, and any features of your own. Default: all built-in ones. */
  features?: readonly (string | Feature)[];
  operations?: readonly Operation[];
  /** Whether this process also settles jobs. Default true. */
  worker?: boolean;
  /** Whether to apply Keylane's migrations first. Default false. */
  migrate?: boolean;
  log?: Logger;
}

export type JobOptions = EnqueueOptions;

export interface SubmitOptions extends JobOptions {
  /** Your own knex transaction or pg client. The job exists if and only if that commits. */
  trx?: CallerTransaction;
}

export interface WaitOptions {
  /** Default 30,000. */
  timeoutMs?: number;
}

/** The job is not final yet. It is still in line: wait for it again rather than submitting anew. */
export class StillQueuedError extends Error {
  override readonly name = 'StillQueuedError';

  constructor(readonly jobId: string) {
    super(`The job ${jobId} is still queued`);
  }
}

function timeoutOf({ timeoutMs = DEFAULT_TIMEOUT_MS }: WaitOptions): number {
  if (timeoutMs >= 0 && timeoutMs <= MAX_TIMEOUT_MS) return timeoutMs;
  throw new RangeError(`timeoutMs must be from 0 to ${MAX_TIMEOUT_MS}`);
}

/** Details that the operation's type does not name can still be read, as unknown. */
type Refused<Why> = (Why | EngineRefusal) & AnyRefusal;

function final<Result, Why = AnyRefusal>(job: JobView): FinalJob<Result, Why> {
  if (job.status === 'queued') throw new StillQueuedError(job.id);
  return job as FinalJob<Result, Why>;
}

/** Keylane inside your own process. It joins the deployment like any API and worker. */
export class Keylane {
  /** The knex instance that Keylane uses. */
  readonly db: Database;
  private readonly intake: Intake;
  private openCalls = 0;
  private closing?: Promise<void>;
  private closed = false;

  constructor(
    private readonly deployment: Deployment,
    private readonly worker?: RunningWorker,
  ) {
    this.db = deployment.db;
    this.intake = new Intake(deployment);
  }

  /** Resolves once the job is accepted. Throws a Problem where HTTP would answer with one. */
  async submit<Raw, Result = Record<string, unknown>, Why = AnyRefusal>(
    operation: Operation<unknown, Raw, Result, Why> | string,
    input: NoInfer<Raw>,
    options: SubmitOptions = {},
  ): Promise<JobView<Result, Refused<Why>>> {
    assertOptions(options, ['idempotencyKey', 'runAt', 'expiresAt', 'trx']);
    const { idempotencyKey, trx } = options;
    if (trx !== undefined) assertTransaction(trx);
    const terms = { idempotencyKey, trx, ...readTimes(options) };
    const job = await this.call(() => this.intake.submit(this.find(operation), input, terms));
    return job as JobView<Result, Refused<Why>>;
  }

  /** Submits and waits for the outcome. */
  async run<Raw, Result = Record<string, unknown>, Why = AnyRefusal>(
    operation: Operation<unknown, Raw, Result, Why> | string,
    input: NoInfer<Raw>,
    options: JobOptions & WaitOptions = {},
  ): Promise<FinalJob<Result, Refused<Why>>> {
    assertOptions(options, ['idempotencyKey', 'runAt', 'expiresAt', 'timeoutMs']);
    const terms = {
      idempotencyKey: options.idempotencyKey,
      waitMs: timeoutOf(options),
      ...readTimes(options),
    };
    return final(await this.call(() => this.intake.submit(this.find(operation), input, terms)));
  }

  async wait<Result = Record<string, unknown>>(
    jobId: string,
    options: WaitOptions = {},
  ): Promise<FinalJob<Result>> {
    assertOptions(options, ['timeoutMs']);
    const job = await this.call(() => this.intake.read(jobId, timeoutOf(options)));
    if (!job) throw notFound('job');
    return final(job);
  }

  job(jobId: string): Promise<JobView | undefined> {
    return this.call(() => this.intake.read(jobId));
  }

  /** Ends a job that is not yet decided with `job_cancelled`, and says whether that came in time. */
  cancel(jobId: string): Promise<Cancellation> {
    return this.call(async () => {
      const job = await this.intake.read(jobId);
      if (!job) throw notFound('job');
      return cancelJob(this.deployment, this.intake, job);
    });
  }

  withLock<T>(
    keys: string | string[],
    options: LockOptions,
    fn: (lock: HeldLock) => T | Promise<T>,
  ): Promise<T> {
    return this.deployment.locks.withLock(keys, options, fn);
  }

  /** The whole HTTP API, to mount in an Express application. It needs `apiKeys` or `adminKeys`. */
  router(): Router {
    // Loaded here, so that a program with no routes does not hold Express.
    const { createRouter } = require('../api/router') as typeof Routes;
    return createRouter({ ...this.deployment, intake: this.intake });
  }

  /** The lanes as BullMQ queues, by the name of the lane, for a dashboard such as Bull Board. */
  async queues(): Promise<Record<string, Queue>> {
    const { presence, redis, settings } = this.deployment;
    const { all } = await presence.untilLanes();
    return Object.fromEntries(
      all.map(({ name }) => [name, queueOf(redis, laneKeys(settings.redisPrefix, name)) as Queue]),
    );
  }

  /** Finishes the batches in flight and disconnects. Queued jobs stay queued. */
  close(): Promise<void> {
    return (this.closing ??= (async () => {
      // A task that is given time to finish may still submit jobs.
      if (this.worker) await this.worker.stop();
      this.closed = true;
      await this.intake.close();
      while (this.openCalls > 0) await pause(CLOSE_LOOK_MS);
      await this.deployment.close();
    })());
  }

  /** The stores stay open until every call that was begun has its answer. */
  private async call<T>(begin: () => Promise<T>): Promise<T> {
    if (this.closed) throw new Error('This Keylane has been closed');
    this.openCalls += 1;
    try {
      return await begin();
    } finally {
      this.openCalls -= 1;
    }
  }

  private find(operation: { name: string } | string): Operation {
    return this.deployment.operations.find(operation);
  }
}

export async function createKeylane(options: KeylaneOptions = {}): Promise<Keylane> {
  const {
    operations,
    worker = true,
    migrate = false,
    log: given,
    features: listed,
    ...overrides
  } = options;
  const names = listed?.filter((each) => typeof each === 'string');
  const settings = readSettings(process.env, { ...overrides, features: names });
  const features = chosenFeatures(
    settings,
    listed?.filter((each) => typeof each !== 'string'),
  );
  const log = given ?? createLogger(settings.logLevel);
  if (migrate) await migrateDatabase(settings, familiesOf([...builtInFeatures, ...features]), log);
  const deployment = await joinDeployment(settings, { features, operations, log });
  return new Keylane(deployment, worker ? startWorker(deployment) : undefined);
}
