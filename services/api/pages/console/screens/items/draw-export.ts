import type { DrawEntryPage } from '../../../../../../shared/features/shop/waitlist/schemas';
import type { Attempt, Outcome } from '../../changes/attempt';
import { check } from '../../changes/fields';
import { openForm } from '../../changes/form';
import { ApiError, get, path, withQuery } from '../../data/api';
import { plural } from '../../data/format';

/** The most that the API gives at once. */
const PAGE_SIZE = '1000';
/** After reading for this long, an export says how far it is. Its notice then has it go on. */
const REPORT_AFTER_MS = 3000;
/** The browser reads the file after the click, and does not say when it has finished. */
const FILE_KEPT_MS = 60_000;

export function entriesRoute(sku: string, number: number): string {
  return path`items/${sku}/draws/${String(number)}/entries`;
}

function download(name: string, parts: BlobPart[]): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob(parts, { type: 'application/json' }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), FILE_KEPT_MS);
}

/** Makes the file that `keylane draw export` writes. Nothing is saved unless every page was read. */
function exporting(sku: string, number: number, withNames: boolean): Attempt {
  // Unlike strings, blobs can be moved to the disk while millions of entrants are read.
  const parts: Blob[] = [];
  let cursor: string | undefined;
  let entrants = 0;

  const readPage = async (): Promise<void> => {
    const route = withQuery(entriesRoute(sku, number), { limit: PAGE_SIZE, cursor });
    const { draw, data, nextCursor } = await get<DrawEntryPage>(route);
    const heading = `{"sku":${JSON.stringify(sku)},"draw":${JSON.stringify(draw)},"data":[`;
    const lines = data.map((each) => JSON.stringify(withNames ? each : { ...each, userId: null }));
    parts.push(new Blob([`${cursor ? ',' : heading}\n${lines.join(',\n')}`]));
    entrants += data.length;
    cursor = nextCursor ?? undefined;
  };

  const goOn = async (): Promise<Outcome> => {
    const reportAt = performance.now() + REPORT_AFTER_MS;
    try {
      do await readPage();
      while (cursor && performance.now() < reportAt);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return { state: 'refused', text: `${error.message} No file was saved.` };
    }
    const read = plural(entrants, 'entrant');
    if (cursor) return { state: 'pending', text: `Read ${read} so far.`, next: goOn };
    download(`${sku}-draw-${number}.json`, [...parts, '\n]}\n']);
    return { state: 'done', text: `Exported ${read}.` };
  };
  return goOn;
}

export function openExport(sku: string, number: number): void {
  openForm({
    title: `Export draw ${number} of ${sku}`,
    explanation:
      'The file has the seed and every ticket and rank. Anyone can check it with “keylane draw verify”, and entrants can find their own ticket without the user ids.',
    verb: 'Export',
    fields: { withNames: check('Include the user ids', false) },
    prepare: ({ withNames }) => exporting(sku, number, withNames),
  });
}
