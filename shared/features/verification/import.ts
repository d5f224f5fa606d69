import type { Readable } from 'node:stream';
import type { CountryCode } from 'libphonenumber-js';
import { Problem } from '../../platform/input/problem';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { SetupError } from '../../platform/settings/variables';
import { channelOf, MAX_TYPED_CHARS, recipientKey, recipientOf } from './recipient';
import { ADD_CONTACTS } from './records';

export interface ImportOptions {
  country?: CountryCode;
  onBadLine(line: number, why: string): void;
  onProgress(): void;
}

/**
 * Gives the lines of each chunk. A very long line is cut short, whereas readline would keep all of
 * it in memory.
 */
async function* linesOf(bytes: Readable): AsyncGenerator<string[]> {
  let rest = '';
  for await (const chunk of bytes.setEncoding('utf8') as AsyncIterable<string>) {
    if (chunk.includes('\0')) throw new SetupError('The file is not UTF-8 text. Save it as that.');
    // A CR at the very end may be the first half of a CRLF.
    const lines = (rest + chunk).split(/\r\n|\n|\r(?!$)/);
    rest = (lines.pop() as string).slice(-2 * MAX_TYPED_CHARS);
    yield lines;
  }
  yield [rest];
}

function keyOf(line: string, country?: CountryCode): string {
  // Spreadsheets quote a cell when they save it.
  const entry = line.trim().replace(/^"([^"]*)"$/, '$1');
  return recipientKey(recipientOf(channelOf(entry), entry, country));
}

function faultOf(line: string, { field, message }: Problem): string {
  if (field === 'country') return 'a number that does not begin with + needs --country';
  if (channelOf(line) === 'sms' && /\p{L}/u.test(line))
    return 'is neither an email address nor a phone number';
  return message.replace(/^to: /, '');
}

/**
 * Writes straight to the table. Adding contacts gives the same result in any order, so it needs no
 * lane.
 */
export async function importContacts(
  db: Database,
  bytes: Readable,
  options: ImportOptions,
): Promise<Record<'added' | 'known' | 'bad', number>> {
  const tally = { added: 0, known: 0, bad: 0 };
  let lineNumber = 0;
  for await (const lines of linesOf(bytes)) {
    const keys: string[] = [];
    for (const line of lines) {
      lineNumber += 1;
      try {
        if (line.trim() !== '') keys.push(keyOf(line, options.country));
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        tally.bad += 1;
        options.onBadLine(lineNumber, faultOf(line, error));
      }
    }
    const added = (await query(db, ADD_CONTACTS, [JSON.stringify(keys)])).length;
    tally.added += added;
    tally.known += keys.length - added;
    options.onProgress();
  }
  return tally;
}
