import { SUSPECT_AFTER_LAPSES } from '../../../migrations/functions/claims';
import type { RateLimit } from '../../../shared/engine/operations/operation';
import type { TaskTerms } from '../../../shared/engine/operations/task';
import type {
  Claim,
  Entry,
  EntryClaim,
  LaneJob,
  Renewal,
  Want,
} from '../../../shared/engine/scheduling/ports';
import { periodOf } from '../../../shared/engine/waiting/claims';
import { laneOf } from '../jobs';
import type { Database } from './database';
import type { Row } from './table';
import { firstJobOf } from './table';

const MAX_FOLLOWERS_PER_KEY = 256;

/** What a claim must know of the worker that makes it. */
export interface Claimant {
  leaseMs: number;
  version: string;
  termsOf(type: string): TaskTerms | undefined;
}

interface Turn {
  group: string;
  room: number;
  isProbe: boolean;
}

type State = Want['states'][number][0];

/** One call of `keylane.claim`. */
export class Claiming {
  private readonly now: number;
  private readonly cursors: Claim['cursors'] = {};
  /** By type, the rows that are ready, claimed or to be retried. */
  private readonly present = new Map<string, Row[]>();

  constructor(
    private readonly database: Database,
    private readonly claimant: Claimant,
    private readonly token: string,
    private suspects: number,
  ) {
    this.now = database.world.now;
  }

  claim(wants: Want[]): Claim {
    const { database, now, present, token, cursors } = this;
    database.starts = database.starts.filter(({ until }) => until > now);
    for (const row of database.table.rows.values()) {
      if ((row.until ?? Infinity) <= now) this.wake(row);
      if (row.state === 'behind' || row.state === 'resting') continue;
      if (!present.get(row.type)?.push(row)) present.set(row.type, [row]);
    }
    const entries = new Map<string, Entry[]>();
    for (const type of [...present.keys()].sort()) {
      const want = wants.find((each) => each.type === type);
      const given = want ? this.serve(want) : [];
      if (given.length > 0) entries.set(type, given);
    }
    let askAgainAt = Infinity;
    for (const { until = Infinity } of [...database.table.rows.values(), ...database.starts])
      askAgainAt = Math.min(askAgainAt, until);
    const askAgainInMs = askAgainAt < Infinity ? askAgainAt - now : undefined;
    return { token, entries, cursors, askAgainInMs };
  }

  /** The row keeps the token of a lapsed claim, so that its worker can still report on it. */
  private wake(row: Row): void {
    if (row.state === 'claimed') row.lapses += 1;
    if (row.claim) this.database.locks.endLabelled(row.claim);
    row.state = row.state === 'resting' ? 'retry' : 'ready';
    row.since = row.until as number;
    row.until = undefined;
  }

  private serve(want: Want): Entry[] {
    const limit = this.claimant.termsOf(want.type)?.rateLimit;
    const typeRate = limit?.perGroup ? undefined : limit;
    const room = Math.min(want.room, this.allowance(want.type, '', typeRate));
    const leaders: Entry[] = [];
    for (const [state, most] of want.states) {
      const share = Math.min(most, room - leaders.length);
      const turns = share > 0 ? this.nextGroups(want, state, share) : [];
      for (const turn of turns) {
        this.cursors[`${want.type} ${state}`] = turn.group;
        const rows = this.choose(want.type, state, turn, Math.floor(share / turns.length));
        leaders.push(...rows.map((row) => this.take(row, state)));
        if (limit && rows.length > 0) this.countStarts(want.type, turn.group, rows.length, limit);
      }
    }
    return leaders.length > 0 && want.followers
      ? [...leaders, ...this.followers(leaders, want)]
      : leaders;
  }

  private allowance(type: string, group: string, limit?: RateLimit): number {
    const rows = this.database.starts.filter((row) => row.type === type && row.group === group);
    return rows.reduce((left, { starts = 0 }) => left - starts, limit?.count ?? Infinity);
  }

  private isHeld(type: string, group: string): boolean {
    return this.database.starts.some(
      (row) => row.type === type && row.group === group && row.starts === undefined,
    );
  }

  private countStarts(type: string, group: string, starts: number, limit: RateLimit): void {
    const until = this.now + periodOf(limit);
    const row = { type, group: limit.perGroup ? group : '', starts, until, claim: this.token };
    this.database.starts.push(row);
  }

  /** The next groups that may start something, in a circle from the one after the cursor. */
  private nextGroups(want: Want, state: State, most: number): Turn[] {
    const rows = this.present.get(want.type) as Row[];
    const { rateLimit, groupConcurrency = Infinity } = this.claimant.termsOf(want.type) ?? {};
    const groupRate = rateLimit?.perGroup ? rateLimit : undefined;
    const cursor = want.cursors[state] as string;
    const runnable = rows.filter((row) => row.state === state && this.mayRun(row));
    const groups = [...new Set(runnable.map((row) => row.group))];
    const circle = groups.sort().sort((a, b) => Number(a <= cursor) - Number(b <= cursor));
    const turns = circle.map((group): Turn => {
      const own = rows.filter((row) => row.group === group);
      const hasUntried = own.some((row) => row.state === 'ready' && this.mayRun(row));
      const breaker = want.breakers[group];
      const isProbe = breaker !== undefined;
      const room = Math.min(
        isProbe && state === 'retry' && hasUntried ? 0 : (breaker ?? Infinity),
        this.allowance(want.type, group, groupRate),
        this.isHeld(want.type, group) ? 0 : Infinity,
        groupConcurrency - own.filter((row) => row.state === 'claimed').length,
      );
      return { group, room, isProbe };
    });
    return turns.filter(({ room }) => room > 0).slice(0, most);
  }

  /** The rows that have been ready longest. A probe is the newest instead. */
  private choose(type: string, state: State, turn: Turn, share: number): Row[] {
    const rows = (this.present.get(type) as Row[])
      .filter((row) => row.state === state && row.group === turn.group && this.mayRun(row))
      .sort((a, b) => a.since - b.since);
    const from = turn.isProbe ? (rows.at(-1)?.since ?? 0) : -Infinity;
    const isSuspect = ({ lapses }: Row): boolean => lapses >= SUSPECT_AFTER_LAPSES;
    const first = rows
      .filter((row) => row.since >= from && (!isSuspect(row) || this.suspects > 0))
      .slice(0, Math.min(turn.room, share));
    const suspect = first.find(isSuspect);
    if (suspect) this.suspects -= 1;
    return first.filter((row) => row === suspect || !isSuspect(row));
  }

  private mayRun(row: Row): boolean {
    const { laneRows, lanes } = this.database;
    const isPaused = laneRows.get(laneOf(lanes, firstJobOf(row)))?.paused;
    return !isPaused && !row.refusedBy.includes(this.claimant.version);
  }

  private take(row: Row, state: State): Entry {
    const { position, jobs, tries, lapses, error, stopWith } = row;
    const isTask = this.claimant.termsOf(row.type) !== undefined;
    row.state = 'claimed';
    row.claim = this.token;
    row.until = this.now + this.claimant.leaseMs;
    const sequence = isTask ? this.database.records.nextSequence() : undefined;
    const known = isTask ? this.knownOfTask(row, firstJobOf(row)) : this.knownOfTransaction(row);
    const waitedMs = this.now - row.since;
    const mustNotRun = this.mustNotRun(row);
    return {
      position,
      state,
      jobs,
      tries,
      lapses,
      error,
      stopWith,
      waitedMs,
      sequence,
      known,
      mustNotRun,
    };
  }

  private mustNotRun(row: Row): string[] | undefined {
    if (!this.claimant.termsOf(row.type)?.latestOnly) return undefined;
    return row.jobs.filter((job) => this.knownOfTask(row, job)).map(({ id }) => id);
  }

  private knownOfTransaction(row: Row): Entry['known'] {
    const record = this.database.records.byId.get(firstJobOf(row).id);
    return (row.stuck || row.lapses > 0) && record?.withdrawn ? 'ended' : undefined;
  }

  private knownOfTask(row: Row, own: LaneJob): Entry['known'] {
    const { records, table } = this.database;
    const { id, expiresAt = Infinity, idempotency } = own;
    if (records.byId.has(id)) return 'ended';
    if (expiresAt <= this.now) return 'expired';
    if (!idempotency) return undefined;
    if (records.usedKeys.has(idempotency)) return 'key-used';
    const earlier = [
      ...[...table.rows.values()].flatMap(({ position, jobs }) =>
        position < row.position ? jobs : [],
      ),
      ...row.jobs.slice(0, row.jobs.indexOf(own)),
    ];
    return earlier.some((job) => job.task && job.idempotency === idempotency)
      ? 'key-in-use'
      : undefined;
  }

  private followers(leaders: Entry[], { followers = 0, followerTypes = [] }: Want): Entry[] {
    const { table } = this.database;
    let found = leaders.map(({ position }) => table.rows.get(position) as Row);
    for (let round = 1; round <= 2; round += 1) {
      const keys = new Set(found.flatMap((row) => row.keys));
      const perKey = Math.min(2 + Math.floor(followers / keys.size), MAX_FOLLOWERS_PER_KEY);
      found = [
        ...new Set([...keys].flatMap((key) => table.lines.get(key)?.slice(0, perKey) ?? [])),
      ];
      if (found.every((row) => row.keys.length === 1)) break;
    }
    const entries: Entry[] = [];
    let count = 0;
    for (const row of found.sort((a, b) => a.position - b.position)) {
      const { position, state, type, jobs } = row;
      if (count >= followers) break;
      if (state !== 'behind' || !followerTypes.includes(type) || !this.mayRun(row)) continue;
      entries.push({
        position,
        state,
        after: table.before(row),
        jobs,
        tries: 0,
        lapses: 0,
        mustNotRun: this.mustNotRun(row),
      });
      count += jobs.length;
    }
    return entries;
  }
}

export function disclaim({ table }: Database, token: string): void {
  for (const row of [...table.rows.values()].filter(({ claim }) => claim === token)) {
    if (row.state === 'ready') row.lapses = Math.max(row.lapses - 1, 0);
    Object.assign(row, { state: 'ready', claim: undefined, until: undefined });
  }
}

/** A lease is written anew only when a fifth of it has passed. */
export function renew(
  { table, world }: Database,
  claims: EntryClaim[],
  leaseMs: number,
): Renewal[] {
  return claims.flatMap(({ position, token }) => {
    const row = table.rows.get(position);
    if (row?.claim !== token || row.state !== 'claimed') return [];
    if ((row.until as number) < world.now + leaseMs * 0.8) row.until = world.now + leaseMs;
    return { position, leftMs: (row.until as number) - world.now, stopWith: row.stopWith };
  });
}

export function noteStarts({ starts, world }: Database, claimant: Claimant, token: string): void {
  for (const row of starts.filter(({ claim }) => claim === token))
    row.until = world.now + periodOf(claimant.termsOf(row.type)?.rateLimit as RateLimit);
}
