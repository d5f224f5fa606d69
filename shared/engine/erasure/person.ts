export const ERASED = 'erased';

/** Who is being erased. This is a stored format. */
export interface Subject {
  /** Includes the email address or phone number, since some shops use those as user ids. */
  userIds: string[];
  recipient?: { channel: string; to: string };
}

export interface Person extends Subject {
  /** Maps each text that names the person to its replacement. Only a whole value is replaced. */
  aliases: ReadonlyMap<string, string>;
}

/**
 * Gives the texts (needles) that SQL searches for, to find the rows that may name the person. Any JSON that
 * names the person contains a needle. A plain text column must be put in double quotes before the search. A
 * match is only a candidate, and `scrub` decides what is erased.
 */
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

/** SQL that is true if the expression `text` contains a needle. Its one parameter is the list of needles. */
export function mentions(text: string): string {
  return `exists (select from unnest(?::text[]) needle where strpos(${text}, needle) > 0)`;
}

/**
 * Gives a copy of a JSON value without the person. A user id may be any text, and could be equal to a SKU,
 * so it is erased only in a field named `userId`. A field `metadata` in the same object is removed too. For
 * example, `{ userId: 'u1', sku: 'u1', metadata: {} }` becomes `{ userId: 'erased', sku: 'u1' }`.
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

/** Like `scrub`, for JSON text. If the JSON does not name the person, the very same text comes back. */
export function scrubJson(json: string, person: Person): string {
  const value: unknown = JSON.parse(json);
  const scrubbed = JSON.stringify(scrub(value, person));
  return scrubbed === JSON.stringify(value) ? json : scrubbed;
}
