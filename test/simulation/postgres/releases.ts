import type { Release, Report } from '../../../shared/engine/scheduling/ports';
import type { Database } from './database';
import type { JobRecord } from './records';
import { KEY_REUSED } from './records';

/** An outcome counts only while its claim has not gone to another worker. */
function lessLostOutcome({ table }: Database, report: Report): Report {
  const isLost = ({ position, claim }: Release): boolean =>
    claim !== undefined && table.rows.get(position)?.claim !== claim;
  if (report.ended.length === 0 || !report.releases.some(isLost)) return report;
  const releases = report.releases.map(({ position, claim, excused, started }) => ({
    position,
    claim,
    excused,
    started,
  }));
  return { releases, done: [], ended: [], troubles: [] };
}

function returnStart(
  { table, starts, world }: Database,
  { position, claim, started }: Release,
): boolean {
  const row = table.rows.get(position);
  if (!claim || row?.claim !== claim || started) return false;
  const counted = starts.find(
    (each) =>
      each.claim === claim &&
      each.until > world.now &&
      each.type === row.type &&
      ['', row.group].includes(each.group),
  );
  if (counted) starts.push({ ...counted, starts: -1 });
  return counted !== undefined;
}

/** Says whether the entry may be claimed again at once. */
function giveBack(database: Database, release: Release, version: string): boolean {
  const { position, claim, restMs = 0, tried, stalled } = release;
  const row = database.table.rows.get(position);
  if (!row) return false;
  const until = database.world.now + restMs;
  if (release.restsAll) database.starts.push({ type: row.type, group: row.group, until });
  const holds = row.claim === claim && (claim !== undefined || row.state === 'ready');
  const next = row.stopWith ? 'ready' : release.state;
  if (!holds || !next) {
    if (release.excused) row.lapses = Math.max(row.lapses - 1, 0);
    return false;
  }
  const hasLapsed = row.state !== 'claimed';
  const hasRun = tried && !release.refused;
  row.lapses = hasRun ? 0 : Math.max(row.lapses - Number(hasLapsed), 0) + (stalled ? 1 : 0);
  row.state = next;
  row.claim = undefined;
  row.until = next === 'resting' ? until : undefined;
  if (release.failed) row.tries += 1;
  if (tried) Object.assign(row, { error: release.error, stuck: release.stuck ?? false });
  if (release.refused) row.refusedBy.push(version);
  return next !== 'resting';
}

/** It stands for engine/endings/release.ts and `keylane.release`. */
export function release(
  database: Database,
  given: Report[],
  version: string,
): { records: JobRecord[]; isReady: boolean; isDue: boolean } {
  const { table, records } = database;
  const reports = given.map((report) => lessLostOutcome(database, report));
  let freed = false;
  for (const each of reports.flatMap(({ releases }) => releases))
    if (returnStart(database, each)) freed = true;
  if (table.leave(reports.flatMap(({ done }) => done))) freed = true;
  for (const each of reports.flatMap(({ releases }) => releases))
    if (giveBack(database, each, version)) freed = true;

  const readyBefore = table.parkedReady;
  const ended = reports.flatMap((report) => report.ended);
  const standing = ended.filter(({ job }) => !records.byId.has(job.id));
  const made = standing
    .filter(({ job }) => !job.notice)
    .map(({ job, ending = KEY_REUSED, withdrawn, sequence = records.nextSequence() }) =>
      records.add({ job, ending, withdrawn, sequence }),
    );
  const followUps = standing.flatMap((each) => each.followUps ?? []);
  for (const { request, runAt } of followUps) database.setTimer(request, runAt);
  const isDue = followUps.some(({ runAt = 0 }) => runAt <= database.world.now);
  return { records: made, isReady: freed || table.parkedReady > readyBefore, isDue };
}
