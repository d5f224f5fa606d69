import type { FinalJob } from '../../../shared/engine/jobs/job';
import type { Listener } from '../../../shared/platform/http/listen';
import { listen } from '../../../shared/platform/http/listen';
import { pause } from '../../../shared/platform/pacing/waits';
import { LOOPBACK } from '../local/ports';
import type { Dice } from './dice';
import type { Entry } from './history';
import { finalOf, isWithdrawn } from './history';
import type { Action } from './shoppers';

const KEYS = Array.from({ length: 12 }, (_, index) => `errand:${index}`);
const FAILING_PERCENT = 15;
const MAX_ANSWER_MS = 30;

/** What the callee saw of one job, by the wall clock. */
export interface Calls {
  firstAt: number;
  answered: boolean;
}

/** A task is first called only when all before it on its keys have ended, and succeeds only by a call. */
export function judgeCalls(jobs: FinalJob[], calls: ReadonlyMap<string, Calls>): string[] {
  const found: string[] = [];
  const lastOn = new Map<string, FinalJob>();
  const decided = jobs.filter((job) => !isWithdrawn(job));
  for (const job of decided.toSorted((a, b) => a.sequence - b.sequence)) {
    const seen = calls.get(job.id);
    if (job.status === 'failed') found.push(`${job.id} failed: ${job.error}`);
    else if (job.type === 'errand.call' && !seen?.answered)
      found.push(`${job.id} succeeded without its call`);
    for (const key of job.keys ?? [job.key]) {
      const before = lastOn.get(key);
      if (seen && before && seen.firstAt < Date.parse(before.finishedAt))
        found.push(`${job.id} was called before ${before.id} had ended`);
      lastOn.set(key, job);
    }
  }
  const known = new Set(jobs.map(({ id }) => id));
  for (const id of calls.keys()) if (!known.has(id)) found.push(`${id} was called, and is no job`);
  return found;
}

/** People who order outside calls, now or for later, and call some off; and the callee, which often fails. */
export class Errands {
  private readonly calls = new Map<string, Calls>();
  private readonly entries: Entry[] = [];
  private callee?: Listener;

  async start(dice: Dice): Promise<void> {
    this.callee = await listen(
      ({ url = '' }, response) => {
        const seen = this.calls.get(url.slice(1)) ?? { firstAt: Date.now(), answered: false };
        this.calls.set(url.slice(1), seen);
        const fails = dice.chance(FAILING_PERCENT);
        seen.answered ||= !fails;
        setTimeout(
          () => response.writeHead(fails ? 500 : 200).end(),
          dice.between(0, MAX_ANSWER_MS),
        );
      },
      { host: LOOPBACK, port: 0 },
    );
  }

  async stop(): Promise<void> {
    await this.callee?.stop();
  }

  readonly action: Action = async (history, dice) => {
    const keys = [...new Set([dice.pick(KEYS), ...(dice.chance(20) ? [dice.pick(KEYS)] : [])])];
    const plans = dice.chance(25);
    const path = `/v1/operations/errand.${plans ? 'plan' : 'call'}`;
    const body = { keys, url: this.callee?.url, refuse: plans ? dice.chance(30) : undefined };
    const runAt = dice.chance(30) ? Date.now() + dice.between(0, 1500) : undefined;
    const expiresAt = dice.chance(20) ? (runAt ?? Date.now()) + dice.between(1, 500) : undefined;
    const entry = await history.submit(dice, { path, body }, {}, { runAt, expiresAt });
    this.entries.push(entry);
    if (dice.chance(20)) {
      await pause(dice.between(0, 50));
      await history.cancel(dice, entry);
    }
    const job = plans ? await history.outcome(dice, entry) : undefined;
    if (job?.status === 'succeeded')
      this.entries.push(history.addFollowUp(entry, String(job.result.followUp)));
  };

  judge(): string[] {
    return judgeCalls(
      this.entries.flatMap((entry) => finalOf(entry) ?? []),
      this.calls,
    );
  }
}
