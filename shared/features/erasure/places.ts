import type { Family } from '../../engine/routing/lanes';
import { salesFamily } from '../shop/sales/family';
import type { Subject } from './subject';
import { ERASED, scrub, scrubJson } from './subject';

export type Cells = Record<string, string | null>;

/** A table that may name the subject anywhere in its text, and so has to be read through. */
export interface Place {
  table: string;
  /** A unique column with an index, and its type. */
  id: [column: string, type: 'uuid' | 'bigint'];
  /** Column to type. */
  columns: Record<string, 'text' | 'json' | 'jsonb'>;
  /** How many rows one step looks at. */
  rows: number;
  /** Whose batches write these rows back. */
  family?: Family;
  /** Gives the cells as they should be. */
  scrub(cells: Cells, subject: Subject): Cells;
  /** What else to set on a row that changes. */
  also?: string;
}

function json(cell: string | null | undefined, subject: Subject): string | null {
  return cell ? scrubJson(cell, subject) : null;
}

function text(cell: string | null | undefined, subject: Subject): string | null {
  return scrub(cell ?? null, subject) as string | null;
}

export const jobs: Place = {
  table: 'keylane.jobs',
  id: ['id', 'uuid'],
  columns: { key: 'text', keys: 'json', outcome: 'json', input: 'json' },
  rows: 5000,
  scrub(cells, subject) {
    const keys = { key: text(cells.key, subject), keys: json(cells.keys, subject) };
    // A failed job's error may quote its input, and what is left of that must not be resubmitted.
    return json(cells.input, subject) === cells.input
      ? { ...cells, ...keys, outcome: json(cells.outcome, subject) }
      : { ...keys, outcome: JSON.stringify({ error: 'The request was erased' }), input: null };
  },
};

export const orderMetadata: Place = {
  table: 'keylane.orders',
  id: ['id', 'uuid'],
  columns: { metadata: 'jsonb' },
  rows: 5000,
  family: salesFamily,
  scrub: ({ metadata }, subject) => ({ metadata: json(metadata, subject) }),
};

export const events: Place = {
  table: 'keylane.event_batches',
  id: ['position', 'bigint'],
  columns: { events: 'text' },
  rows: 200,
  scrub: ({ events }, subject) => ({
    events: (events as string)
      .split('\n')
      .map((line) => scrubJson(line, subject))
      .join('\n'),
  }),
};

export const deliveries: Place = {
  table: 'keylane.outbox',
  id: ['id', 'uuid'],
  columns: { target: 'text', payload: 'text' },
  rows: 2000,
  scrub: ({ target, payload }, subject) => ({
    target: text(target, subject),
    payload: json(payload, subject),
  }),
  // A provider's error may quote the address, and so may that of a try which is under way.
  also: `error = case when error is not null then '${ERASED}' end, claims = claims + 1`,
};

export const adminChanges: Place = {
  table: 'keylane.admin_changes',
  id: ['id', 'bigint'],
  columns: { key: 'text', input: 'json' },
  rows: 5000,
  scrub: ({ key, input }, subject) => ({ key: text(key, subject), input: json(input, subject) }),
};
