const MAX_NAMES_LISTED = 100;
const MAX_NAME_CHARS_SHOWN = 80;

/** Names from the file, for a message. The list is bounded, because the file may hold anything. */
export function listed(names: string[]): string {
  const shown = names
    .slice(0, MAX_NAMES_LISTED)
    .map((name) => JSON.stringify(name.slice(0, MAX_NAME_CHARS_SHOWN)));
  const more = names.length - shown.length;
  return shown.join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** What there is to tell the user about one line of the file. */
export interface Remark {
  line: number;
  why: string;
}

/** The SKU is named so that the user knows which item was left as it was. */
export function remark(line: number, sku: string | undefined, why: string): Remark {
  return { line, why: sku ? `${why} (SKU ${listed([sku])})` : why };
}
