import { z } from 'zod';
import type { Page, PageQuery } from '../input/paging';
import { readCursor, toPage } from '../input/paging';
import type { Rules } from '../offers/rules';
import { RULE_COLUMNS } from '../offers/rules';
import type { Database } from '../postgres/connect';
import { query } from '../postgres/connect';
import type { Counts } from './state';

interface Totals extends Counts {
  total: number;
}

export interface ItemView extends Totals, Rules {
  sku: string;
  variants?: (Totals & { name: string })[];
}

async function selectItems(db: Database, rest: string, values: unknown[]): Promise<ItemView[]> {
  const rows = await query<Rules & { sku: string; variants: (Totals & { name: string })[] }>(
    db,
    `select sku, ${RULE_COLUMNS},
       (select json_agg(json_build_object('name', variant, 'total', total, 'available', available,
          'held', held, 'sold', sold) order by position)
        from keylane.stock s where s.sku = i.sku) as variants
     from keylane.items i ${rest}`,
    values,
  );
  return rows.map(({ sku, variants, ...rules }) => {
    const sum = (count: keyof Totals): number => variants.reduce((n, each) => n + each[count], 0);
    return {
      sku,
      total: sum('total'),
      available: sum('available'),
      held: sum('held'),
      sold: sum('sold'),
      ...rules,
      variants: variants[0]?.name ? variants : undefined,
    };
  });
}

export async function findItem(db: Database, sku: string): Promise<ItemView | undefined> {
  return (await selectItems(db, 'where sku = ?', [sku]))[0];
}

export async function listItems(db: Database, page: PageQuery): Promise<Page<ItemView>> {
  const after = readCursor(page, z.string()) ?? '';
  const items = await selectItems(db, 'where sku > ? order by sku limit ?', [
    after,
    page.limit + 1,
  ]);
  return toPage(items, page, (item) => item.sku);
}
