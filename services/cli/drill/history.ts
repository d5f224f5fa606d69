import { randomUUID } from 'node:crypto';
import type { Cancellation, FinalJob, JobView } from '../../../shared/engine/jobs/job';
import type { JobTimes } from '../../../shared/engine/operations/times';
import { pause } from '../../../shared/platform/pacing/waits';
import type { Dice } from './dice';
import type { ModelInput } from './model';

const REPLY_LIMIT_MS = 3000;
const RETRY_REST_MS = 100;

export interface Call {
  method?: string;
  path: string;
  body?: object;
  headers?: Record<string, string>;
}

export interface Answer<Body> {
  status: number;
  body: Body;
}

/** One request and every reply to it. Times are this process's `performance.now()`. */
export interface Entry extends JobTimes {
  input: ModelInput;
  sentAt: number;
  /** Infinity for a job that joins its line later, since nothing has to follow that. */
  acknowledgedAt: number;
  /** The same moment by the wall clock, to hold against deadlines. */
  acknowledgedOn: number;
  replies: JobView[];
  /** What its cancel was told. Absent if it had none. */
  cancelled?: boolean | null;
}

export function finalOf({ replies }: Entry): FinalJob | undefined {
  return replies.find((reply) => reply.status !== 'queued');
}

/** Cancelled or expired, and so ended out of turn and with no effect. */
export function isWithdrawn(job: FinalJob): boolean {
  return job.status === 'rejected' && ['job_cancelled', 'job_expired'].includes(job.reason);
}

/** Makes the drill's requests as a careful backend would, and records what it was told. */
export class History {
  readonly entries: Entry[] = [];
  /** Replies that no fault excuses. */
  readonly surprises: string[] = [];
  retries = 0;

  constructor(
    private readonly apiUrls: string[],
    private readonly key: string,
    /** Ends all retrying when it fires. */
    public abandoned: AbortSignal,
  ) {}

  /** Sends the same request, to any API, until it gets an answer that is not "try again". */
  async sendUntilAnswered<Body>(
    dice: Dice,
    { method = 'POST', path, body, headers }: Call,
  ): Promise<Answer<Body>> {
    for (let turn = dice.between(0, 99); ; turn += 1) {
      this.abandoned.throwIfAborted();
      try {
        const response = await fetch(this.apiUrls[turn % this.apiUrls.length] + path, {
          method,
          body: body && JSON.stringify(body),
          headers: {
            Authorization: `Bearer ${this.key}`,
            'Content-Type': 'application/json',
            ...headers,
          },
          signal: AbortSignal.timeout(REPLY_LIMIT_MS),
        });
        const answer = { status: response.status, body: (await response.json()) as Body };
        if (answer.status < 300) return answer;
        if (answer.status !== 503 && answer.status !== 429) {
          this.surprises.push(`${method} ${path}: ${JSON.stringify(answer)}`);
          return answer;
        }
      } catch {
        // The API is dead or frozen, and may or may not have taken the request.
      }
      this.retries += 1;
      await pause(RETRY_REST_MS);
    }
  }

  /** Gives the entry once a 202 has come. It is never sent again after that, so a loss shows. */
  async submit(dice: Dice, call: Call, input: ModelInput, times: JobTimes = {}): Promise<Entry> {
    const { runAt, expiresAt } = times;
    const headers = {
      'Idempotency-Key': randomUUID(),
      ...(runAt && { 'Keylane-Run-At': new Date(runAt).toISOString() }),
      ...(expiresAt && { 'Keylane-Expires-At': new Date(expiresAt).toISOString() }),
    };
    const keyed = { ...call, headers };
    const entry: Entry = {
      input,
      ...times,
      sentAt: performance.now(),
      acknowledgedAt: Infinity,
      acknowledgedOn: Infinity,
      replies: [],
    };
    const copies = Array.from({ length: dice.chance(10) ? 2 : 1 }, async () => {
      const { status, body } = await this.sendUntilAnswered<JobView>(dice, keyed);
      if (status >= 300) return;
      if (entry.replies.push(body) > 1) return;
      if (!runAt) entry.acknowledgedAt = performance.now();
      entry.acknowledgedOn = Date.now();
      this.entries.push(entry);
    });
    await Promise.all(copies);
    return entry;
  }

  async cancel(dice: Dice, entry: Entry): Promise<void> {
    const path = `/v1/jobs/${entry.replies[0]?.id}/cancel`;
    const { status, body } = await this.sendUntilAnswered<Cancellation>(dice, { path });
    if (status !== 200) return;
    entry.cancelled = body.cancelled;
    entry.replies.push(body.job);
  }

  /** A job that another one says it has enqueued. */
  addFollowUp(parent: Entry, id: string): Entry {
    const reply = { id, status: 'queued' } as JobView;
    const times = { sentAt: parent.sentAt, acknowledgedAt: Infinity, acknowledgedOn: Infinity };
    const entry = { input: {}, ...times, replies: [reply] };
    this.entries.push(entry);
    return entry;
  }

  /** Waits for the outcome. Undefined if the job has gone missing. */
  async outcome(dice: Dice, entry: Entry): Promise<FinalJob | undefined> {
    while (entry.replies[0] && !finalOf(entry)) {
      const path = `/v1/jobs/${entry.replies[0].id}`;
      const call = { method: 'GET', path, headers: { Prefer: 'wait=1' } };
      const { status, body } = await this.sendUntilAnswered<JobView>(dice, call);
      if (status !== 200) return undefined;
      if (body.status !== 'queued') entry.replies.push(body);
    }
    return finalOf(entry);
  }

  /** Reads the jobs once more, a hundred at a time. */
  async reread(dice: Dice, entries: Entry[]): Promise<void> {
    for (let from = 0; from < entries.length; from += 100) {
      const byId = new Map(
        entries.slice(from, from + 100).map((each) => [each.replies[0]?.id, each]),
      );
      const call = { method: 'GET', path: `/v1/jobs?ids=${[...byId.keys()].join()}` };
      const { body } = await this.sendUntilAnswered<{ data?: JobView[] }>(dice, call);
      for (const job of body.data ?? []) {
        if (job.status !== 'queued') byId.get(job.id)?.replies.push(job);
      }
    }
  }
}
