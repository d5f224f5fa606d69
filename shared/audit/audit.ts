import type { Stores } from '../deployment/stores';
import { query } from '../postgres/connect';
import { verificationChecks } from '../verification/audit';
import { couponChecks, inventoryChecks } from './checks';
import { findStranded } from './stranded';

const MAX_EXAMPLES = 10;
/** Longer than a takeover, and than a worker takes to drop the notes of an API that died. */
export const DEFAULT_PATIENCE_MS = 15_000;

export interface Verdict {
  name: string;
  violations: number;
  examples: string[];
}

/** Reads one snapshot of the database, so it is exact during a sale too. It changes nothing. */
export async function audit(stores: Stores, patienceMs = DEFAULT_PATIENCE_MS): Promise<Verdict[]> {
  const verdicts: Verdict[] = [];
  await stores.db.transaction(
    async (trx) => {
      for (const { name, sql } of [...inventoryChecks, ...couponChecks, ...verificationChecks]) {
        const rows = await query<{ finding: string; total: string }>(
          trx,
          `select finding, count(*) over () as total from (${sql}) found limit ${MAX_EXAMPLES}`,
        );
        const examples = rows.map(({ finding }) => finding);
        verdicts.push({ name, violations: Number(rows[0]?.total ?? 0), examples });
      }
    },
    { isolationLevel: 'repeatable read', readOnly: true },
  );
  const stranded = await findStranded(stores, patienceMs);
  const name = 'nothing is stranded in a lane';
  return [...verdicts, { name, violations: stranded.length, examples: stranded }];
}
