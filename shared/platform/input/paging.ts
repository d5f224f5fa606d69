import { z } from 'zod';
import { wholeNumber } from './fields';
import { parseInput } from './parse';
import { invalid } from './problem';

export const MAX_PAGE_SIZE = 1000;
const DEFAULT_PAGE_SIZE = 100;

export const pageQuery = z.strictObject({
  limit: z.coerce
    .number({ error: 'must be a number' })
    .pipe(wholeNumber(1, MAX_PAGE_SIZE))
    .default(DEFAULT_PAGE_SIZE)
    .describe('The most rows that the page may have.'),
  cursor: z.string().optional().describe('The `nextCursor` of the page before.'),
});

export type PageQuery = z.output<typeof pageQuery>;

export interface Page<Row> {
  data: Row[];
  nextCursor: string | null;
}

/** The position of the last row of the previous page, if there was one. */
export function readCursor<Position>(
  { cursor }: PageQuery,
  schema: z.ZodType<Position>,
): Position | undefined {
  if (!cursor) return undefined;
  try {
    return parseInput(schema, JSON.parse(Buffer.from(cursor, 'base64url').toString()));
  } catch {
    throw invalid('cursor', 'is not a nextCursor of this list');
  }
}

/**
 * Pass up to `limit + 1` rows. The extra row is not returned, and only shows that another page
 * exists.
 */
export function toPage<Row>(
  rows: Row[],
  { limit }: PageQuery,
  positionOf: (row: Row) => unknown,
): Page<Row> {
  const data = rows.slice(0, limit);
  const last = rows.length > limit ? data.at(-1) : undefined;
  return { data, nextCursor: last ? cursorOf(positionOf(last)) : null };
}

/** A page of a short list that is read whole. */
export function pageAmong<Row>(rows: Row[], page: PageQuery): Page<Row> {
  const start = readCursor(page, z.int().min(0)) ?? 0;
  return toPage(rows.slice(start), page, () => start + page.limit);
}

export function cursorOf(position: unknown): string {
  return Buffer.from(JSON.stringify(position)).toString('base64url');
}

/** The schema of a page of `row`. */
export function pageOf(row: z.ZodType): z.ZodType {
  const nextCursor = z.string().nullable().describe('Pass it as `cursor`; null on the last page.');
  return z.object({ data: z.array(row).describe('The rows of this page.'), nextCursor });
}
