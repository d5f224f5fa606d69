export const ERASED = 'erased';

/** Who is being erased. This is a stored format. */
export interface Subject {
  /** An address or number is among them, since shops use those as user ids. */
  userIds: string[];
  recipient?: { channel: string; to: string };
}

export interface Person extends Subject {
  /** Each text that names the person wherever it is a whole value, to what takes its place. */
  aliases: ReadonlyMap<string, string>;
}

/** Any JSON that names the person contains one of these. So does such a text, once it is in quotes. */
export function needlesOf({ userIds, aliases }: Person): string[] {
  // PostgreSQL writes jsonb with a space after each colon.
  const fields = userIds.flatMap((id) =>
    ['"userId":', '"userId": '].flatMap((name) => [
      name + JSON.stringify(id),
      `${name}${id},`,
      `${name}${id}}`,
    ]),
  );
  const values = [...aliases.keys()].flatMap((text) => [JSON.stringify(text), `"${text}"`]);
  return [...new Set([...fields, ...values])];
}

/** SQL that says whether the text holds one of the needles, which are its one value. */
export function mentions(text: string): string {
  return `exists (select from unnest(?::text[]) needle where strpos(${text}, needle) > 0)`;
}

/**
 * A copy of a JSON value without the person. A user id may be any text, such as a SKU, so it counts
 * only in a field named `userId`; the `metadata` beside that goes too.
 */
export function scrub(value: unknown, person: Person): unknown {
  if (typeof value === 'string') return person.aliases.get(value) ?? value;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((each) => scrub(each, person));
  const { userId } = value as { userId?: unknown };
  const isTheirs =
    (typeof userId === 'string' || typeof userId === 'number') &&
    person.userIds.includes(String(userId));
  return Object.fromEntries(
    Object.entries(value)
      .filter(([name]) => !(isTheirs && name === 'metadata'))
      .map(([name, inner]) => [
        name,
        isTheirs && name === 'userId' ? ERASED : scrub(inner, person),
      ]),
  );
}

/** The same text, unless the JSON names the person. */
export function scrubJson(json: string, person: Person): string {
  const value: unknown = JSON.parse(json);
  const scrubbed = JSON.stringify(scrub(value, person));
  return scrubbed === JSON.stringify(value) ? json : scrubbed;
}
