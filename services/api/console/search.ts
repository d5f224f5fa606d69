import { z } from 'zod';
import type { Found } from '../../../shared/engine/deployment/feature';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint } from '../../../shared/engine/endpoints/endpoint';
import { jobStates, selectJobs } from '../../../shared/engine/jobs/selection';
import { isId } from '../../../shared/engine/routing/ids';
import { Problem } from '../../../shared/platform/input/problem';
import { withDeadline } from '../../../shared/platform/pacing/waits';
import type { ApiContext } from '../context';
import { findIdsByEnd, idEndIn, NO_ID_ENDS_SO } from './short-ids';

const MAX_TEXT_CHARS = 512;
const KEY_DEADLINE_MS = 2000;
/** An id is often pasted with its quotes, or as a whole URL. */
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;

const match = z.object({
  kind: z
    .enum([
      'job',
      'order',
      'verification',
      'delivery',
      'user',
      'recipient',
      'item',
      'coupon',
      'key',
    ])
    .describe('What was found.'),
  id: z.string().describe('Its id, SKU, code, address or key.'),
  summary: z.string().describe('A few words about it, for people.'),
  status: jobStates.optional().describe('For a key: which of its jobs were found.'),
});

const findings = z.object({
  matches: z.array(match).describe('At most 20 of each list that is searched.'),
  notes: z.array(z.string()).describe('Why something was not found, or was left out.'),
});

export type Match = z.output<typeof match>;
export type Findings = z.output<typeof findings>;

async function findJob(
  { intake, settings }: ApiContext,
  text: string,
  id?: string,
): Promise<Partial<Found>> {
  if (!id) {
    const cutShort = /^[\da-f]{8}-[\da-f-]*$/i.test(text);
    if (UUID.test(text)) return { misses: ['Keylane did not issue that id.'] };
    return { misses: cutShort ? ['That looks like part of an id. An id has 36 characters.'] : [] };
  }
  try {
    const job = await intake.read(id);
    const miss = `No job, order, verification or delivery has that id. Orders are kept for good, the rest for ${settings.retentionDays} days.`;
    return job
      ? { matches: [{ kind: 'job', id, summary: `${job.type}, ${job.status}` }] }
      : { misses: [miss] };
  } catch (error) {
    // An order can be found while Redis is down.
    if (!(error instanceof Problem)) throw error;
    return { notes: [`Queued jobs could not be searched. ${error.message}`] };
  }
}

/** The failed, parked and scheduled jobs are those whose keys the console shows. */
async function findKey({ db }: ApiContext, key: string): Promise<Match[]> {
  const states = await Promise.all(
    jobStates.options.map(async (state) => {
      const looking = selectJobs(db, { state, key, newestFirst: false, limit: 1 });
      // No index has these keys, and a very long list must not fail the whole search.
      const page = await withDeadline(looking, KEY_DEADLINE_MS, 'PostgreSQL').catch(
        () => undefined,
      );
      return page?.data.length ? [state] : [];
    }),
  );
  return states
    .flat()
    .map((state) => ({ kind: 'key', id: key, summary: `Has ${state} jobs`, status: state }));
}

export function searchEndpoint(api: ApiContext): Endpoint {
  return endpoint({
    method: 'get',
    path: '/v1/search',
    summary:
      'Find whatever an id or its end, a key, a user, an address, or part of a SKU or coupon code names',
    admin: true,
    query: z.strictObject({
      q: z
        .string()
        .trim()
        .min(1, 'must not be empty')
        .max(MAX_TEXT_CHARS, `may have at most ${MAX_TEXT_CHARS} characters`)
        .describe('What to look for. A user id must be whole, and in its own letter case.'),
    }),
    reply: findings,
    async handle({ query }): Promise<Findings> {
      const text = query.q.replace(/^["'“‘`]\s*(\S.*?)\s*["'”’`],?$/, '$1');
      const wholeId = [UUID.exec(text)?.[0].toLowerCase() ?? ''].find(isId);
      const end = idEndIn(text);
      const ids = end ? await findIdsByEnd(api, end) : [];
      const sought = [{ text, id: wholeId }, ...ids.map((id) => ({ text: id, id }))];
      const all = await Promise.all([
        ...sought.flatMap((each) => [
          findJob(api, each.text, each.id),
          ...api.features.flatMap((feature) => feature.search?.(api, each) ?? []),
        ]),
      ]);
      const named = all.flatMap((each) => each.matches ?? []) as Match[];
      // The screen of an item, say, tells more than the list of the jobs on its key.
      const matches = named.length > 0 ? named : await findKey(api, text);
      const notes = all.flatMap((each) => each.notes ?? []);
      if (matches.length > 0) return { matches, notes };
      const misses = all.flatMap((each) => each.misses ?? []);
      return { matches, notes: [...notes, ...misses, ...(end ? [NO_ID_ENDS_SO] : [])] };
    },
  });
}
