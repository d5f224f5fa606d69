import { SUSPECT_AFTER_LAPSES } from '../../../migrations/functions/claims';
import type { TaskTerms } from '../operations/task';
import { Breaker } from './breaker';
import { tiedTogether, withFollowers } from './entries';
import type { Entry, WaitingPorts, Want } from './ports';
import type { ClaimTerms } from './portion';
import { Portion } from './portion';
import type { Slots } from './slots';

const MAX_PER_CLAIM = 500;
/**
 * Quick portions are claimed about `ms` before a slot is free for them, so that no slot stands empty. No more
 * than `perSlot` portions are claimed ahead for each slot.
 */
const CLAIM_AHEAD = { ms: 150, perSlot: 24 };
/**
 * How many jobs from behind the claimed entries may come along with a claim. A type with a ledger gets
 * `batches` full batches, and any other type gets `jobs` jobs.
 */
const FOLLOWERS = { batches: 4, jobs: 500 };
const CAUSES_TO_OPEN = 10;
/** A claimer keeps the breakers of this many groups. The failures of any further group are forgotten at once. */
const MAX_BREAKERS = 10_000;

/** What one worker has claimed of one type, and what it asks for next. */
export class Claimer {
  readonly terms?: TaskTerms;
  /** Claimed, and waiting for a slot. */
  queued: Portion[] = [];
  /** First tries and retries that are under way. */
  running = 0;
  retrying = 0;
  lastStartAt = 0;
  lastPortionMs = Infinity;
  /**
   * Set when portions were given back because they found no slot. Until this time, or until a slot is free, the
   * claimer claims nothing and leaves the entries to other workers.
   */
  claimAt = 0;
  readonly cursors: Record<string, string> = { ready: '', retry: '' };
  readonly breakers = new Map<string, Breaker>();
  /** How many attempts of each group are under way. */
  private readonly users = new Map<string, number>();
  private readonly isLedger: boolean;
  private readonly followers: Pick<Want, 'followers' | 'followerTypes'> = {};
  private retriesFirst = false;

  constructor(
    readonly type: string,
    private readonly ports: Pick<WaitingPorts, 'operations' | 'onBreaker'>,
    private readonly slots: Slots,
    private readonly batchSize: number,
  ) {
    const { operations } = ports;
    const ledger = operations.ledgerOf({ type });
    this.terms = operations.taskOf({ type });
    this.isLedger = ledger !== undefined;
    const isAlike = (other: string): boolean =>
      !operations.taskOf({ type: other }) && operations.ledgerOf({ type: other }) === ledger;
    if (this.terms ? this.terms.latestOnly : operations.names.includes(type)) {
      this.followers = {
        followers: ledger ? FOLLOWERS.batches * batchSize : FOLLOWERS.jobs,
        followerTypes: this.terms ? [type] : operations.names.filter(isAlike),
      };
    }
  }

  /** How many more portions may start now. A task's retries get half of its slots at most. */
  free(forRetry: boolean): number {
    const { terms, slots, running, retrying } = this;
    if (!terms) return forRetry ? slots.freeForRetries(retrying) : slots.freeFor(running);
    const free = terms.concurrency - running - retrying;
    return forRetry ? Math.min(free, Math.ceil(terms.concurrency / 2) - retrying) : free;
  }

  /** What to ask for in the next claim. Undefined if the claimer has enough portions for now. */
  want(): Want | undefined {
    const { queued, terms } = this;
    const open = [...this.breakers].filter(([, { state }]) => state !== 'closed');
    // A rate limit or a group's concurrency counts a task from the moment of its claim. So a task with such a
    // limit must start at once, and is not claimed ahead.
    const mayWait = !this.isLedger && !terms?.rateLimit && !terms?.groupConcurrency;
    const perSlot = mayWait
      ? Math.min(CLAIM_AHEAD.ms / this.lastPortionMs, CLAIM_AHEAD.perSlot)
      : 0;
    const ahead = Math.floor((terms?.concurrency ?? this.running + this.free(false)) * perSlot);
    if (terms && queued.length > ahead / 2) return undefined;
    const queuedRetries = queued.filter((portion) => portion.isRetry).length;
    const retries = Math.max(this.free(true) - queuedRetries, 0);
    // A type that has no slot claims one portion all the same, so that it gets the next free slot.
    const free = Math.max(this.free(false), Number(!terms && this.running === 0));
    const waiting = queued.length - (terms ? 0 : queuedRetries);
    // Few large claims cost less than many small ones.
    const portions = waiting > ahead / 2 ? 0 : Math.min(free + ahead - waiting, MAX_PER_CLAIM);
    const room = terms
      ? portions
      : (this.isLedger && portions > 0 ? this.batchSize : portions) + retries;
    if (room <= 0) return undefined;
    const states: Want['states'] = [
      ['ready', terms ? room : room - retries],
      ['retry', retries],
    ];
    return {
      type: this.type,
      room,
      states: this.retriesFirst ? states.reverse() : states,
      cursors: this.cursors,
      breakers: Object.fromEntries(open.map(([group, { allowance }]) => [group, allowance])),
      ...this.followers,
    };
  }

  /** Cuts what a claim gave into portions, and queues them. */
  add(lease: ClaimTerms, entries: Entry[]): Portion[] {
    const leaders = entries.filter(({ state }) => state !== 'behind');
    const followers = entries.filter(({ state }) => state === 'behind');
    const isAlone = ({ state, lapses, jobs }: Entry): boolean =>
      Boolean(this.terms || state === 'retry' || lapses >= SUSPECT_AFTER_LAPSES || jobs[0]?.notice);
    const together = withFollowers(
      leaders.filter((leader) => !isAlone(leader)),
      followers,
    );
    const portions = [
      ...leaders.filter(isAlone).map((leader) => withFollowers([leader], followers)),
      ...(this.isLedger ? [together] : tiedTogether(together)),
    ].flatMap((each) => (each.length > 0 ? new Portion(lease, each) : []));
    // First tries and retries take turns at being served first.
    this.retriesFirst = !leaders.some(({ state }) => state === 'retry');
    this.queued.push(...portions);
    return portions;
  }

  /** The next queued portion for which a slot is free. */
  next(): Portion | undefined {
    const [first, retry] = [this.free(false) > 0, this.free(true) > 0];
    if (!first && !retry) return undefined;
    const index = this.queued.findIndex((portion) => (portion.isRetry ? retry : first));
    return index < 0 ? undefined : this.queued.splice(index, 1)[0];
  }

  /** Each group has a breaker of its own. A group's breaker is kept only while it has failures. */
  async withBreaker(group: string, work: (breaker: Breaker) => Promise<void>): Promise<void> {
    const { breakers } = this;
    const breaker =
      breakers.get(group) ??
      new Breaker(CAUSES_TO_OPEN, (state) => this.ports.onBreaker(this.type, state));
    const users = this.users.get(group) ?? 0;
    breakers.set(group, breaker);
    this.users.set(group, users + 1);
    await work(breaker);
    const left = (this.users.get(group) as number) - 1;
    if (left > 0) return void this.users.set(group, left);
    this.users.delete(group);
    if (breaker.isClear || breakers.size > MAX_BREAKERS) {
      breaker.clear();
      breakers.delete(group);
    }
  }
}
