import { query } from '../../platform/postgres/connect';
import type { Family } from '../routing/lanes';
import type { Stores } from '../stores/stores';
import type { Check } from './check';
import { findStranded } from './stranded';
import { engineChecks } from './turns';

const MAX_EXAMPLES = 10;
/**
 * How long the audit waits for a lane to move. This is longer than a new owner needs to take a lane over,
 * and longer than the owner needs to clear the notes of an API that died.
 */
export const DEFAULT_PATIENCE_MS = 15_000;

export interface CheckResult {
  name: string;
  violations: number;
  examples: string[];
}

/**
 * Runs every check, and changes nothing. The SQL checks all read one snapshot of the database, so their
 * results are exact even during a sale.
 */
export async function audit(
  stores: Stores,
  { checks, families }: { checks: Check[]; families: readonly Family[] },
  patienceMs = DEFAULT_PATIENCE_MS,
): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  await stores.db.transaction(
    async (trx) => {
      for (const { name, sql } of [...checks, ...engineChecks]) {
        const rows = await query<{ finding: string; total: string }>(
          trx,
          `select finding, count(*) over () as total from (${sql}) found limit ${MAX_EXAMPLES}`,
        );
        const examples = rows.map(({ finding }) => finding);
        results.push({ name, violations: Number(rows[0]?.total ?? 0), examples });
      }
    },
    { isolationLevel: 'repeatable read', readOnly: true },
  );
  const stranded = await findStranded(stores, families, patienceMs);
  const name = 'nothing is stranded in a lane';
  return [...results, { name, violations: stranded.length, examples: stranded }];
}
