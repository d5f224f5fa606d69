import { unavailable } from '../../platform/input/problem';
import { Gatherer } from '../../platform/pacing/gatherer';
import { withDeadline } from '../../platform/pacing/waits';
import { Connection } from '../../platform/postgres/connection';
import { redisUnavailable } from '../../platform/redis/promptly';
import type { JobView, QueuedJob } from '../jobs/job';
import type { EngineParts } from '../membership/parts';
import { laneKeys } from '../queues/keys';
import { readNotes } from '../queues/notes';
import { routeOfId } from '../routing/ids';
import type { Route } from '../routing/lanes';
import { findStoredJobs } from '../waiting/job-views';
import type { Keyed, KeyUse } from './repeats';
import { findKeyUses } from './repeats';

const IDS_PER_READ = { maxWeight: 1000 };
const REDIS_DEADLINE_MS = 700;
const DATABASE_DEADLINE_MS = 3000;
/**
 * This is short, because intake need not wait for a slow database. The worker also looks for an earlier use
 * of the idempotency key.
 */
const KEY_LOOKUP_DEADLINE_MS = 250;
const KEY_LOOKUP_REST_MS = 1000;

/** Looks jobs up. Look-ups that arrive together share one read of each store. */
export class JobFinder {
  private readonly stored: Gatherer<string, JobView | undefined>;
  private readonly keyUses: Gatherer<Keyed, KeyUse>;
  private readonly notes = new Map<string, Gatherer<string, QueuedJob | undefined>>();
  private restUntil = 0;

  constructor(private readonly parts: EngineParts) {
    const { db } = parts;
    this.stored = new Gatherer(
      (ids) => withDeadline(findStoredJobs(db, ids), DATABASE_DEADLINE_MS, 'PostgreSQL'),
      IDS_PER_READ,
    );
    this.keyUses = new Gatherer(
      (requests) =>
        withDeadline(
          Connection.using(db, (sql) => findKeyUses(sql, requests)),
          KEY_LOOKUP_DEADLINE_MS,
          'PostgreSQL',
        ),
      IDS_PER_READ,
    );
  }

  /**
   * Reads the job's note in Redis first, and PostgreSQL second. A worker writes PostgreSQL first and
   * removes the note second, so a job that is moving between the two stores is always found in one of them.
   */
  async find(id: string): Promise<JobView | undefined> {
    const route = routeOfId(id);
    if (!route) return undefined;
    const [note] = await Promise.allSettled([this.findNote(id, route)]);
    const [record] = await Promise.allSettled([this.findStored(id)]);
    if (record.status === 'fulfilled' && record.value) return record.value;
    if (note.status === 'rejected') throw redisUnavailable(note.reason);
    if (!note.value && record.status === 'rejected') {
      throw unavailable('PostgreSQL is unavailable.', record.reason);
    }
    return note.value;
  }

  /** Finds a job that is final, parked or scheduled. */
  private findStored(id: string): Promise<JobView | undefined> {
    return this.stored.add(id);
  }

  /**
   * Looks for an earlier use of the request's idempotency key. If the database is slow or down, the result
   * is empty, and the database is not asked again for a moment.
   */
  async findKeyUse(request: Keyed): Promise<KeyUse> {
    if (performance.now() < this.restUntil) return {};
    try {
      return await this.keyUses.add(request);
    } catch {
      this.restUntil = performance.now() + KEY_LOOKUP_REST_MS;
      return {};
    }
  }

  private async findNote(id: string, route: Route): Promise<QueuedJob | undefined> {
    const lanes = (await this.parts.presence.untilLanes()).mayHold(route);
    return (await Promise.all(lanes.map(({ name }) => this.findNoteIn(name, id)))).find(Boolean);
  }

  private findNoteIn(lane: string, id: string): Promise<QueuedJob | undefined> {
    const { redis, settings } = this.parts;
    const keys = laneKeys(settings.redisPrefix, lane);
    const gatherer =
      this.notes.get(lane) ??
      new Gatherer<string, QueuedJob | undefined>(
        (ids) => withDeadline(readNotes(redis, keys, ids), REDIS_DEADLINE_MS, 'Redis'),
        IDS_PER_READ,
      );
    this.notes.set(lane, gatherer);
    return gatherer.add(id);
  }
}
