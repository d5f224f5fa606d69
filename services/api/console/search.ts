import { z } from 'zod';
import type { Found } from '../../../shared/engine/deployment/feature';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint } from '../../../shared/engine/endpoints/endpoint';
import { isId } from '../../../shared/engine/routing/ids';
import { Problem } from '../../../shared/platform/input/problem';
import type { ApiContext } from '../context';

const MAX_TEXT_CHARS = 512;
/** An id is often pasted with its quotes, or as a whole URL. */
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;

const match = z.object({
  kind: z
    .enum(['job', 'order', 'verification', 'delivery', 'user', 'recipient', 'item', 'coupon'])
    .describe('What was found.'),
  id: z.string().describe('Its id, SKU, code or address.'),
  summary: z.string().describe('A few words about it, for people.'),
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
    const cutShort = /^…?[\da-f]{8}(-[\da-f-]*)?$/i.test(text);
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

export function searchEndpoint(api: ApiContext): Endpoint {
  return endpoint({
    method: 'get',
    path: '/v1/search',
    summary: 'Find whatever an id, a user, an address, or part of a SKU or coupon code names',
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
      const id = [UUID.exec(text)?.[0].toLowerCase() ?? ''].find(isId);
      const inFeatures = api.features.flatMap(
        (feature) => feature.search?.(api, { text, id }) ?? [],
      );
      const all = await Promise.all([findJob(api, text, id), ...inFeatures]);
      const matches = all.flatMap((each) => each.matches ?? []) as Match[];
      const misses = matches.length === 0 ? all.flatMap((each) => each.misses ?? []) : [];
      return { matches, notes: [...all.flatMap((each) => each.notes ?? []), ...misses] };
    },
  });
}
