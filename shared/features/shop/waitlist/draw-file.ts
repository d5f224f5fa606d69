import { z } from 'zod';
import { identifier, wholeNumber } from '../../../platform/input/fields';
import { parseShape } from '../../../platform/input/parse';
import { MAX_INTEGER } from './draws';
import { hashOfSeed, ticketOf } from './places';

export const hexDigest = z
  .string({ error: 'must be text' })
  .trim()
  .toLowerCase()
  .regex(/^[\da-f]{64}$/, 'must be 64 hexadecimal digits');

const entrant = z.object({
  rank: wholeNumber(1, MAX_INTEGER),
  ticket: hexDigest,
  userId: identifier.nullish(),
});

/** A page of the draw's entries as the API gives it, with every entrant in `data`. */
const drawFile = z.object(
  {
    draw: z.object({ seed: hexDigest, seedHash: hexDigest, partial: z.boolean().optional() }),
    data: z.array(entrant, { error: 'must be a list of entrants' }),
    nextCursor: z
      .null({ error: 'shows that this is only one page; keylane draw export writes them all' })
      .optional(),
  },
  { error: 'must be a JSON object with draw and data' },
);

export type DrawFile = z.output<typeof drawFile>;
type Entrant = DrawFile['data'][number];

/** Throws a Problem that names the field at fault. The entrants are given by rank. */
export function parseDrawFile(json: unknown): DrawFile {
  const file = parseShape(drawFile, json, 'the file');
  file.data.sort((a, b) => a.rank - b.rank);
  return file;
}

function faultOf(
  seed: string,
  { rank, ticket, userId }: Entrant,
  before?: Entrant,
): string | undefined {
  const due = (before?.rank ?? 0) + 1;
  if (rank < due) return `rank ${rank} is given twice`;
  if (rank > due) return `rank ${due} is missing`;
  if (userId && ticketOf(seed, userId) !== ticket) {
    return `rank ${rank}: the seed does not give ${JSON.stringify(userId)} this ticket`;
  }
  if (before && before.ticket >= ticket) {
    return `rank ${rank}: its ticket is not higher than that of rank ${before.rank}`;
  }
  return undefined;
}

/** What is wrong with a published draw. `publishedHash` is the hash that was shown before the opening. */
export function faultsOfDraw({ draw, data }: DrawFile, publishedHash?: string): string[] {
  if (hashOfSeed(draw.seed) !== draw.seedHash) return ['the seed does not have the hash seedHash'];
  if (publishedHash && publishedHash !== draw.seedHash) {
    return ['the seed is not the one whose hash was published'];
  }
  return data.flatMap((each, index) => faultOf(draw.seed, each, data[index - 1]) ?? []);
}

/** Finds a person by their ticket, so it works on a file that was published without names. */
export function rankOf({ draw, data }: DrawFile, userId: string): number | undefined {
  const own = ticketOf(draw.seed, userId);
  return data.find(({ ticket }) => ticket === own)?.rank;
}
