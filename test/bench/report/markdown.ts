export type Column<Item> = [heading: string, text: (item: Item) => string];

/** Markdown that reads well in a terminal too. Empty columns are left out. */
function table<Item>(items: Item[], columns: Column<Item>[]): string {
  const padded = columns
    .map(([heading, text]) => [heading, ...items.map(text)])
    .filter((texts) => texts.slice(1).some(Boolean))
    .map(([heading, ...texts]) => {
      const width = Math.max(3, heading.length, ...texts.map(({ length }) => length));
      const numeric = texts.every((text) => /^[\d,.–]*$/.test(text));
      const rule = numeric ? ':'.padStart(width, '-') : '-'.repeat(width);
      return [heading, rule, ...texts].map((text) => text[numeric ? 'padStart' : 'padEnd'](width));
    });
  return padded[0].map((_, at) => `| ${padded.map((texts) => texts[at]).join(' | ')} |`).join('\n');
}

/** Empty without items. */
export function section<Item>(title: string, items: Item[], columns: Column<Item>[]): string {
  return items.length > 0 ? `### ${title}\n\n${table(items, columns)}\n` : '';
}
