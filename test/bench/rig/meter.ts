import { readdirSync, readFileSync } from 'node:fs';

/** Those whose memory is measured. PostgreSQL's is mostly shared buffers, of a size that is set. */
export const SIZED_PARTS = ['api', 'intake', 'worker', 'redis'] as const;
export const PARTS = [...SIZED_PARTS, 'postgres', 'load', 'proxy'] as const;
export type Part = (typeof PARTS)[number];
export type ByPart<Value = number> = Partial<Record<Part, Value>>;

const MICROSECONDS_PER_TICK = 10_000;
const SAMPLE_EVERY_MS = 100;

/** Empty if the process has just ended. */
function read(pid: number | string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** The CPU time of each part's processes, with their children, living or ended. */
function cpuMicroseconds(pids: ByPart<number[]>): ByPart {
  const used: ByPart = {};
  for (const pid of readdirSync('/proc').filter(Number)) {
    const fields = read(pid, 'stat').replace(/.*\) /s, '').split(' ').map(Number);
    const part = PARTS.find((each) => pids[each]?.some((own) => [+pid, fields[1]].includes(own)));
    const ticks = fields.slice(11, 15).reduce((sum, each) => sum + each, 0);
    if (part) used[part] = (used[part] ?? 0) + ticks * MICROSECONDS_PER_TICK;
  }
  return used;
}

export interface Usage {
  cpuUs: ByPart;
  /** Resident memory of the part's largest process. */
  peakMb: ByPart;
}

/** What the processes use while `work` runs. It comes from /proc, so it is empty outside Linux. */
export async function metered<T>(
  pids: ByPart<number[]>,
  work: () => Promise<T>,
): Promise<[T, Usage]> {
  const usage: Usage = { cpuUs: {}, peakMb: {} };
  if (process.platform !== 'linux') return [await work(), usage];
  const sample = (): void => {
    for (const part of SIZED_PARTS) {
      for (const pid of pids[part] ?? []) {
        const kib = Number(/VmRSS:\s*(\d+)/.exec(read(pid, 'status'))?.[1] ?? 0);
        usage.peakMb[part] = Math.max(usage.peakMb[part] ?? 0, (kib * 1024) / 1e6);
      }
    }
  };
  const before = cpuMicroseconds(pids);
  const sampling = setInterval(sample, SAMPLE_EVERY_MS);
  const result = await work().finally(() => clearInterval(sampling));
  sample();
  for (const [part, used] of Object.entries(cpuMicroseconds(pids)) as [Part, number][]) {
    usage.cpuUs[part] = used - (before[part] ?? 0);
  }
  return [result, usage];
}
