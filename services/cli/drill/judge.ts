import { isDeepStrictEqual } from 'node:util';
import type { FinalJob } from '../../../shared/engine/jobs/job';
import type { Entry } from './history';
import { finalOf, isWithdrawn } from './history';
import { ListModel } from './list-model';
import type { Model, ModelInput, ModelLine } from './model';
import { describeLines } from './model-lines';
import { findOvertakings } from './order';
import { isShopJob } from './shoppers';

export const KINDS = ['lost', 'duplicated', 'reordered', 'oversold', 'wrong'] as const;

export type Findings = Record<(typeof KINDS)[number], string[]>;

/** What the stores hold at the end. */
export interface FinalState {
  jobIds: string[];
  /** The jobs that Keylane scheduled for itself. */
  internalJobs: FinalJob[];
  /** Job id to user to the order that was offered in that job. */
  offerIds: Map<string, Record<string, string>>;
  /** By SKU. */
  drawSeeds: Map<string, string>;
  orders: { id: string; status: string; lines: ModelLine[] }[];
  stock: { sku: string; variant: string; total: number; available: number }[];
  carts: Map<string, ModelLine[]>;
}

interface Step {
  job: FinalJob;
  input: ModelInput;
  acknowledgedOn?: number;
}

const SHORTAGES = [
  'sold_out',
  'insufficient_stock',
  'limit_reached',
  'seat_taken',
  'over_capacity',
];

/** In the model's terms. */
export function describeOutcome(job: FinalJob): string {
  if (job.status !== 'succeeded') return job.status === 'rejected' ? job.reason : job.error;
  return job.type === 'coupon.claim' ? `succeeded #${String(job.result.rank)}` : 'succeeded';
}

function judgeReplies(entries: Entry[], { jobIds }: FinalState, found: Findings): void {
  const stored = new Set(jobIds);
  for (const entry of entries) {
    const id = entry.replies[0]?.id ?? '';
    const final = finalOf(entry);
    if (!final || !stored.delete(id)) found.lost.push(`${id} was accepted but has no outcome`);
    const other = entry.replies.find(
      (reply) => reply.id !== id || (reply.status !== 'queued' && !isDeepStrictEqual(reply, final)),
    );
    if (other)
      found.duplicated.push(`${id} was given different answers: ${JSON.stringify([final, other])}`);
  }
  for (const id of stored) found.duplicated.push(`${id} is a job that no reply named`);
}

/** What `runAt`, `expiresAt` and a cancel's answer promise. */
function judgeTimes({
  job,
  runAt = 0,
  expiresAt = Infinity,
  cancelled,
}: Entry & { job: FinalJob }): string[] {
  const outcome = describeOutcome(job);
  const late = Date.parse(job.finishedAt) >= expiresAt;
  const faults = {
    'was decided before its runAt': !isWithdrawn(job) && Date.parse(job.acceptedAt) < runAt,
    'expired before its time': outcome === 'job_expired' && !late,
    // A task that has been started may still finish.
    'was decided after it had expired': late && !isWithdrawn(job) && job.type !== 'errand.call',
    [`was ${outcome}, though its cancel said ${cancelled}`]:
      cancelled !== null && (cancelled === true) !== (outcome === 'job_cancelled'),
  };
  return Object.entries(faults).flatMap(([fault, holds]) => (holds ? `${job.id} ${fault}` : []));
}

function replay(steps: Step[], { offerIds, drawSeeds }: FinalState, found: Findings): Model {
  const model = new ListModel(drawSeeds);
  for (const { job, input, acknowledgedOn } of steps.toSorted(
    (a, b) => a.job.sequence - b.job.sequence,
  )) {
    const orderId = job.status === 'succeeded' ? String(job.result.orderId) : job.id;
    const times = { acceptedAt: Date.parse(job.acceptedAt), decidedAt: Date.parse(job.finishedAt) };
    const expected = model.apply({
      type: job.type,
      input,
      orderId,
      ...times,
      keys: job.keys ?? [job.key],
      offerIds: offerIds.get(job.id) ?? {},
    });
    const actual = describeOutcome(job);
    if (actual !== expected) {
      const oversold = job.status === 'succeeded' && SHORTAGES.includes(expected);
      found[oversold ? 'oversold' : 'wrong'].push(`${job.id} was ${actual}, not ${expected}`);
    }
    const deadline = model.orders.get(input.orderId ?? '')?.expiresAt ?? 0;
    if (actual === 'expired' && (acknowledgedOn ?? Infinity) < deadline) {
      found.reordered.push(`${job.id} was accepted before the deadline, and lost`);
    }
  }
  return model;
}

function judgeFinalState(
  model: Model,
  entries: Entry[],
  remains: FinalState,
  found: Findings,
): void {
  const statuses = new Map(remains.orders.map(({ id, status }) => [id, status]));
  for (const [id, { status }] of model.orders) {
    if (!statuses.has(id)) found.lost.push(`order ${id} is missing`);
    else if (statuses.get(id) !== status) found.wrong.push(`order ${id} should be ${status}`);
    else if (status === 'held') found.lost.push(`order ${id} never expired`);
    statuses.delete(id);
  }
  for (const { id, lines } of remains.orders) {
    const expected = describeLines(model.orders.get(id)?.lines ?? lines);
    if (describeLines(lines) !== expected) found.wrong.push(`order ${id} should have ${expected}`);
  }
  for (const id of statuses.keys()) found.duplicated.push(`order ${id} belongs to no job`);
  for (const { sku, variant, total, available } of remains.stock) {
    const expected = [model.total(sku, variant), model.available(sku, variant)];
    if (!isDeepStrictEqual([total, available], expected)) {
      found.oversold.push(`${sku} ${variant} has ${total},${available}, not ${expected.join()}`);
    }
  }
  for (const [cart, left] of remains.carts) {
    // A cart's last checkout lists all that was put in it.
    const added = entries.findLast(({ input }) => input.cart === cart)?.input.lines ?? [];
    const expected = model.leftInCart(cart, added);
    if (JSON.stringify(left) !== JSON.stringify(expected)) {
      found.wrong.push(`${cart} should hold ${JSON.stringify(expected)}`);
    }
  }
}

/** Holds every reply, and what the stores were left with, against the model. */
export function judge(entries: Entry[], remains: FinalState): Findings {
  const found: Findings = { lost: [], duplicated: [], reordered: [], oversold: [], wrong: [] };
  judgeReplies(entries, remains, found);
  const decided = entries.flatMap((entry) => {
    const job = finalOf(entry);
    return job ? [{ ...entry, job }] : [];
  });
  found.wrong.push(...decided.flatMap(judgeTimes));
  const inTurn = decided.filter(({ job }) => !isWithdrawn(job));
  found.reordered.push(...findOvertakings(inTurn));
  const internal = remains.internalJobs.map((job) => ({
    job,
    input: { orderIds: job.status === 'succeeded' ? (job.result.orderIds as string[]) : [] },
  }));
  const model = replay(
    [...inTurn.filter(({ job }) => isShopJob(job)), ...internal],
    remains,
    found,
  );
  judgeFinalState(model, entries, remains, found);
  return found;
}
