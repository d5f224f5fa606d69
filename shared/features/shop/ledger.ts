import type { z } from 'zod';
import type { AnyRefusal, AnyResult } from '../../engine/jobs/job';
import type { Common, Declared, Job, PipelinedLedger } from '../../engine/operations/operation';
import { defineOperation } from '../../engine/operations/operation';
import type { Outcome } from '../../engine/operations/outcome';
import { expiryTimers } from './inventory/expiry';
import type { ShopInput } from './inventory/load';
import { loadInventory } from './inventory/load';
import { inventoryChanges } from './inventory/write';
import { salesFamily } from './sales/family';
import { Shop } from './state';
import { loadWaitlists } from './waitlist/load';
import { moveLists } from './waitlist/offers';
import { waitlistChanges } from './waitlist/write';

/** What a batch reads and writes: items, orders, the coupons on those orders, and waiting lists. */
const shopLedger: PipelinedLedger<Shop, ShopInput> = {
  async read(sql, jobs) {
    const shop = new Shop();
    await loadInventory(sql, shop, jobs);
    await loadWaitlists(sql, shop, jobs);
    return shop;
  },
  *changes(shop) {
    yield* inventoryChanges(shop);
    yield* expiryTimers(shop);
    yield* waitlistChanges(shop);
  },
};

/**
 * Defines an operation on items, orders or waiting lists. This is the only way to use the ledger,
 * so no operation can free a unit without offering it to the people who wait for it.
 */
export function defineShopOperation<
  Input,
  Raw,
  Out extends Outcome<Declared<Result, object>, Declared<z.output<Why>, { reason: string }>>,
  Result extends object = never,
  Why extends z.ZodObject = never,
>(
  operation: Omit<
    Common<Input, Raw, NoInfer<Declared<Result, AnyResult>>, AnyRefusal>,
    'result' | 'refusals'
  > & {
    result?: z.ZodType<Result>;
    refusals?: readonly Why[];
    decide(shop: Shop, job: Job<Input>): Out;
  },
): ReturnType<typeof defineOperation<Input, Raw, Out, Shop, Result, Why>> {
  return defineOperation<Input, Raw, Out, Shop, Result, Why>({
    ...operation,
    family: salesFamily,
    ledger: shopLedger as PipelinedLedger<Shop>,
    decide(shop, job) {
      if (shop.lists.size === 0) return operation.decide(shop, job);
      // The lists move before the job, because the item may have opened since the last job.
      const before = moveLists(shop, job);
      const outcome = operation.decide(shop, job);
      // They move again after the job, because it may have freed units.
      const after = moveLists(shop, job);
      return { ...outcome, events: [...before, ...(outcome.events ?? []), ...after] };
    },
  });
}
