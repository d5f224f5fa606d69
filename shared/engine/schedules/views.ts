import { z } from 'zod';
import { time } from '../../platform/input/fields';
import { query } from '../../platform/postgres/connect';
import type { EngineParts } from '../membership/parts';
import { nextTime } from '../operations/cron';

export const scheduleView = z
  .object({
    type: z.string().describe('The name of the operation.'),
    cron: z.string().describe('As the worker that started last has it.'),
    timeZone: z.string().describe('In which `cron` is read.'),
    lastRunAt: time.nullable().describe('When its latest job was enqueued.'),
    lastJobId: z.uuid().nullable().describe('That job.'),
    nextRunAt: time.nullable().describe('Null while no running worker has the schedule.'),
  })
  .meta({ title: 'Schedule' });

export type ScheduleView = z.output<typeof scheduleView>;

/** Lists the schedules, sorted by type. Background tasks are left out, since their jobs leave no record. */
export async function listSchedules({ db, presence }: EngineParts): Promise<ScheduleView[]> {
  const rows = await query<
    Omit<ScheduleView, 'lastRunAt' | 'nextRunAt'> & { lastRunAt: Date | null }
  >(
    db,
    `select type, cron, time_zone as "timeZone", last_run_at as "lastRunAt", last_job_id as "lastJobId"
     from keylane.schedules where not background order by type`,
  );
  return rows.map((row) => ({
    ...row,
    lastRunAt: row.lastRunAt?.toISOString() ?? null,
    nextRunAt: presence.members.some(({ work }) => work?.scheduled.includes(row.type))
      ? new Date(nextTime(row, Date.now())).toISOString()
      : null,
  }));
}
