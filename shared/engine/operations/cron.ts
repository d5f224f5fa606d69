import { CronExpressionParser } from 'cron-parser';
import { describeError } from '../../platform/logs/logger';
import { SetupError } from '../../platform/settings/variables';

const DAY_MS = 86_400_000;

export interface Cron {
  cron: string;
  timeZone?: string;
}

function parse(
  { cron, timeZone = 'UTC' }: Cron,
  from: number,
): ReturnType<typeof CronExpressionParser.parse> {
  // The seed makes every worker give a hashed field, `H`, the same value.
  return CronExpressionParser.parse(cron.trim(), {
    tz: timeZone,
    currentDate: from,
    hashSeed: cron,
  });
}

/** The first time after the one given, in milliseconds since 1970. */
export function nextTime(cron: Cron, after: number): number {
  try {
    return parse(cron, after).next().getTime();
  } catch {
    // The parser gives up shortly before a clock change of half an hour, as Lord Howe Island has.
    return parse(cron, after + DAY_MS)
      .next()
      .getTime();
  }
}

export function assertSchedule(name: string, schedule: Cron): void {
  const { cron, timeZone } = schedule;
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    // The parser would take missing fields as `*`, and so run the job far more often than was meant.
    if (!/^(@\w+|\S+(\s+\S+){4,5})$/.test(cron.trim()))
      throw new Error('cron needs five or six fields');
    nextTime(schedule, Date.now());
  } catch (error) {
    throw new SetupError(`The schedule of ${name} is not valid: ${describeError(error)}`);
  }
}
