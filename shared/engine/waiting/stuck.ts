// Works out what each stuck job holds up. A stuck job holds up the later jobs on its keys. If one of those
// has other keys too, it holds up the later jobs on those keys in turn. For example, a stuck purchase of A
// holds up a checkout of A and B, which holds up the purchases of B behind it.
import { z } from 'zod';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';

const MAX_STUCK_JOBS = 100;
/** The most links that are followed. A link is an entry of several keys that is behind another entry. */
const MAX_LINKS = 20_000;

export const stuckJobView = z
  .object({
    jobId: z.uuid().describe('The job that cannot end.'),
    type: z.string().describe('Its operation.'),
    key: z.string().describe('Its first key.'),
    error: z.string().describe('Why it cannot end.'),
    jobsBehind: z.int().describe('About how many jobs wait for it, also by way of other keys.'),
    keysBehind: z.int().describe('How many keys it holds up, its own included.'),
  })
  .meta({ title: 'StuckJob' });

export type StuckJob = z.output<typeof stuckJobView>;

interface Placed {
  position: number;
  family: string;
  keys: string[];
  jobs: number;
}

type Root = Placed & Pick<StuckJob, 'jobId' | 'type' | 'error'>;

/** What a stuck entry holds up. */
interface Reach {
  root: Root;
  /** Maps each key that is held up to the position of the first entry that is held up on it. */
  from: Map<string, number>;
  /**
   * By how much a sum over those lines is too high, because a job of several keys is in each of its lines.
   */
  countedAgain: number;
}

function reachOf(root: Root, links: Placed[]): Reach {
  const from = new Map<string, number>();
  let countedAgain = 0;
  const include = ({ position, keys, jobs }: Placed): void => {
    for (const key of keys) if (!from.has(key)) from.set(key, position);
    countedAgain += (keys.length - 1) * jobs;
  };
  include(root);
  for (const link of links) {
    const isLater = link.family === root.family && link.position > root.position;
    if (isLater && link.keys.some((key) => from.has(key))) include(link);
  }
  return { root, from, countedAgain };
}

async function readReaches(db: Database): Promise<Reach[]> {
  const placed = 'to_json(position) as position, family, keys::text[], jobs';
  const roots = await query<Root>(
    db,
    `select ${placed}, ids[1] as "jobId", type, error from keylane.waiting
     where stuck and state <> 'behind' order by waiting.position limit ${MAX_STUCK_JOBS}`,
  );
  if (roots.length === 0) return [];
  const links = await query<Placed>(
    db,
    `select ${placed} from keylane.waiting where state = 'behind' and cardinality(keys) > 1
     order by waiting.position limit ${MAX_LINKS}`,
  );
  return roots.map((root) => reachOf(root, links));
}

async function viewOfReach(db: Database, { root, from, countedAgain }: Reach): Promise<StuckJob> {
  const [counted] = await query<{ jobs: number }>(
    db,
    `select coalesce(sum(least(l.joined - e.turn, l.jobs)), 0)::float8 as jobs
     from unnest(?::text[], ?::bigint[]) held(key, position)
     join keylane.line_entries e using (key, position) join keylane.lines l using (family, key) where family = ?`,
    [[...from.keys()], [...from.values()], root.family],
  );
  const { jobId, type, error, keys } = root;
  const jobsBehind = Math.max((counted?.jobs ?? 0) - countedAgain - 1, 0);
  return { jobId, type, key: keys[0] ?? '', error, jobsBehind, keysBehind: from.size };
}

/** Lists the oldest stuck jobs, sorted so that the job which holds up the most jobs comes first. */
export async function listStuckJobs(db: Database): Promise<StuckJob[]> {
  const views: StuckJob[] = [];
  for (const reach of await readReaches(db)) views.push(await viewOfReach(db, reach));
  return views.sort((a, b) => b.jobsBehind - a.jobsBehind);
}

/** The stuck job that a parked job waits for, directly or by way of other keys. */
export async function findRootOf(db: Database, position: number): Promise<StuckJob | undefined> {
  const [entry] = await query<Placed>(
    db,
    'select family, keys::text[] from keylane.waiting where position = ?',
    [position],
  );
  const reach = (await readReaches(db)).find(
    ({ root, from }) =>
      root.family === entry?.family &&
      entry.keys.some((key) => (from.get(key) ?? Infinity) <= position),
  );
  return reach && viewOfReach(db, reach);
}
