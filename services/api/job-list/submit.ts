import type { Intake } from '../../../shared/engine/intake/intake';
import { isRepeatOf } from '../../../shared/engine/intake/repeats';
import type { Connected, Watch } from '../../../shared/engine/intake/waiters';
import type { JobView } from '../../../shared/engine/jobs/job';
import { Problem } from '../../../shared/platform/input/problem';
import { linger } from './linger';
import type { Queueable, Turn } from './rounds';
import { planRounds } from './rounds';

/** An entry's keys are unknown until it is checked, so the whole list waits for the slowest. */
const CHECK_LIMIT_MS = 5000;
/** For all the rounds of one list. */
const QUEUE_LIMIT_MS = 20_000;

export interface ListTerms {
  ordered: boolean;
  waitMs: number;
  /** How long entries that have their answer wait for those that have not. */
  lingerMs?: number;
  caller?: Connected;
  /** Called when every entry has been accepted or turned away. */
  onQueued?(): void;
}

/** One entry's job, or else what was thrown for it. */
export interface Answer {
  job?: JobView;
  error?: unknown;
  /** The job is that of an earlier request with the same idempotency key. */
  isRepeat?: boolean;
}

interface Entry extends Queueable {
  answer: Answer;
  watch?: Watch;
  /** The error by which it, or an entry that it must follow, may yet reach Redis at any time. */
  doubt?: unknown;
}

const TOO_SLOW = new Problem(
  503,
  'too_slow',
  'The list could not wait for this entry, which was not queued. Send it to its own route.',
);

/** Gives the entries that were checked in time. The others have their error. */
async function checkAll(
  checks: Promise<Queueable>[],
  answers: Answer[],
  lingerMs?: number,
): Promise<Entry[]> {
  const ended: (Queueable | { error: unknown } | undefined)[] = checks.map(() => undefined);
  const checking = checks.map((check, index) =>
    check.then(
      (checked) => (ended[index] = checked),
      (error: unknown) => (ended[index] = { error }),
    ),
  );
  await linger(checking, { lingerMs, limitMs: CHECK_LIMIT_MS });
  const entries: Entry[] = [];
  answers.forEach((answer, index) => {
    const end = ended[index] ?? { error: TOO_SLOW };
    if ('error' in end) answer.error = end.error;
    else entries.push({ submission: end.submission, family: end.family, answer });
  });
  return entries;
}

async function answerRepeats(intake: Intake, entries: Entry[]): Promise<void> {
  await Promise.all(
    entries.map(({ submission, answer }) =>
      intake.findRepeat(submission).then(
        (job) => job && Object.assign(answer, { job, isRepeat: true }),
        (error: unknown) => (answer.error = error),
      ),
    ),
  );
}

function dispatch(
  intake: Intake,
  entry: Entry,
  waitMs: number,
  caller?: Connected,
): Promise<unknown> {
  entry.watch = intake.waiters.watch(entry.submission.request.id, waitMs, caller);
  return intake.dispatch(entry.submission).then(
    (job) => {
      entry.answer.job = job;
      if (isRepeatOf(entry.submission, job)) entry.answer.isRepeat = true;
    },
    (error: unknown) => {
      entry.answer.error = error;
      if (!(error instanceof Problem && error.status < 500)) entry.doubt = error;
      entry.watch?.cancel();
    },
  );
}

function doubtAmong(turns: Turn<Entry>[]): unknown {
  return turns.find(({ entry }) => entry.doubt)?.entry.doubt;
}

async function dispatchInOrder(
  intake: Intake,
  entries: Entry[],
  { waitMs, caller }: ListTerms,
): Promise<void> {
  const startedAt = performance.now();
  for (const round of planRounds(entries)) {
    const spentMs = Math.floor(performance.now() - startedAt);
    const accepting: Promise<unknown>[] = [];
    for (const { entry, after } of round) {
      entry.doubt = doubtAmong(after);
      if (entry.doubt) entry.answer.error = entry.doubt;
      else if (spentMs > QUEUE_LIMIT_MS) entry.answer.error = TOO_SLOW;
      else accepting.push(dispatch(intake, entry, waitMs - spentMs, caller));
    }
    await Promise.all(accepting);
    // An entry that was turned away still links those before it to those after it.
    for (const { entry, after } of round) if (!entry.answer.job) entry.doubt ??= doubtAmong(after);
  }
}

async function awaitOutcomes(
  intake: Intake,
  entries: Entry[],
  othersAreAnswered: boolean,
  { lingerMs, caller }: ListTerms,
): Promise<void> {
  let waiting = true;
  const outcomes = entries.map(async ({ answer, watch }) => {
    if (!answer.job) return;
    const settled = await watch?.settled;
    if (!waiting) return;
    answer.job = settled ?? (await intake.refresh(answer.job, caller));
  });
  await linger(othersAreAnswered ? [...outcomes, Promise.resolve()] : outcomes, { lingerMs });
  waiting = false;
  for (const { watch } of entries) watch?.cancel();
}

/** Queues the entries whose checks pass, and gives an answer for each check. */
export async function submitList(
  intake: Intake,
  checks: Promise<Queueable>[],
  terms: ListTerms,
): Promise<Answer[]> {
  const { ordered, waitMs, lingerMs, caller } = terms;
  const answers = checks.map((): Answer => ({}));
  const checked = await checkAll(checks, answers, lingerMs);
  await answerRepeats(intake, checked);
  const entries = checked.filter(({ answer }) => !answer.job && !answer.error);
  const parked = checked.filter(({ answer }) => answer.job?.status === 'queued');
  for (const entry of parked)
    entry.watch = intake.waiters.watch(entry.submission.request.id, waitMs, caller);
  // A scheduled entry takes its place in line at its time, not now.
  const inOrder = ({ submission }: Entry): boolean => ordered && submission.runAt === undefined;
  await Promise.all([
    dispatchInOrder(intake, entries.filter(inOrder), terms),
    ...entries
      .filter((entry) => !inOrder(entry))
      .map((entry) => dispatch(intake, entry, waitMs, caller)),
  ]);
  terms.onQueued?.();
  const awaited = [...entries, ...parked];
  if (waitMs > 0) await awaitOutcomes(intake, awaited, awaited.length < answers.length, terms);
  return answers;
}
