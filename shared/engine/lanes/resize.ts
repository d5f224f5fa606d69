import { query } from '../../platform/postgres/connect';
import { SetupError } from '../../platform/settings/variables';
import type { Marks } from '../jobs/job';
import { BEAT_EVERY_MS } from '../membership/presence';
import { Roster } from '../membership/roster';
import { findLaneBehind } from '../queues/backlog';
import { laneKeys } from '../queues/keys';
import { markLanes } from '../queues/notes';
import { readLaneNames, readLayout, writeLayout } from '../stores/layout';
import type { Stores } from '../stores/stores';

/** After Redis has come back empty, every live process is on the roster again within this time. */
const ROSTER_FILLS_MS = 2 * BEAT_EVERY_MS + 200;

export async function beginLaneChange({ db }: Stores, lanes: number): Promise<void> {
  const layout = await readLayout(db);
  if (lanes === (layout.next ?? layout.lanes)) return;
  if (layout.next ?? layout.last)
    throw new SetupError(
      `The count is still changing to ${layout.next ?? layout.lanes}. Let that finish first.`,
    );
  if ((await query(db, 'select distinct paused from keylane.lanes')).length > 1)
    throw new SetupError(
      'Some lanes are paused, and their keys would move to others. Resume them, or pause all.',
    );
  await writeLayout(db, { ...layout, step: layout.step + 1, next: lanes });
}

/**
 * Moves a change of the lane count on. The change has three steps, and the deployment works in each:
 * 1. Every envelope marks all the lanes of its family, the old and the new.
 * 2. Requests go to the lanes of the new count. Their marks keep them behind the jobs in the old lanes.
 * 3. The old lanes have passed on all that was sent by the old count, and marks are as usual again.
 * Any worker may take the next step, once every live process has taken the step before.
 */
export class LaneChange {
  /** The last envelope of each lane, at the time when every process had begun to use the new count. */
  private oldEnds?: { step: number; marks: Marks };

  constructor(private readonly stores: Stores) {}

  /**
   * Takes every step that is possible now. Gives what the change then waits for, or undefined if no change
   * is under way.
   */
  async advance(): Promise<string | undefined> {
    const { db, redis, settings } = this.stores;
    const layout = await readLayout(db);
    const { deployment, step, lanes, next, last } = layout;
    const roster = await new Roster(redis, settings.redisPrefix).sign(layout);
    if (roster.layout.step > step) await writeLayout(db, roster.layout);
    if (!(next ?? last)) return undefined;
    const late = roster.members.find((member) => (member.step ?? -1) < step);
    if (late || roster.layout.step > step || roster.layoutAgeMs < ROSTER_FILLS_MS)
      return 'every process to learn of it';

    if (next) {
      await writeLayout(db, { deployment, step: step + 1, lanes: next, last: lanes });
      return this.advance();
    }
    if (this.oldEnds?.step !== step) {
      const all = (await readLaneNames(db)).map((lane) => laneKeys(settings.redisPrefix, lane));
      this.oldEnds = { step, marks: await markLanes(redis, all) };
    }
    const behind = await findLaneBehind(redis, settings.redisPrefix, this.oldEnds.marks);
    if (behind) return `a worker to move the lane ${behind} on`;
    await writeLayout(db, { deployment, step: step + 1, lanes });
    return this.advance();
  }
}
