import { randomInt } from 'node:crypto';
import { z } from 'zod';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint } from '../../../shared/engine/endpoints/endpoint';
import type { Intake } from '../../../shared/engine/intake/intake';
import { claimCoupon, createCoupon } from '../../../shared/features/shop/coupons/operations';
import { purchase } from '../../../shared/features/shop/inventory/buying';
import { adjustStock } from '../../../shared/features/shop/inventory/adjusting';
import { createItem } from '../../../shared/features/shop/inventory/stocking';
import { Problem } from '../../../shared/platform/input/problem';
import type { Logger } from '../../../shared/platform/logs/logger';
import { describeError } from '../../../shared/platform/logs/logger';
import { pause } from '../../../shared/platform/pacing/waits';

const STOCK = { 'sample-hoodie': 3000, 'sample-sneaker': 1500, 'sample-ticket': 6000 };
const SKUS = Object.keys(STOCK);
const COUPONS = 4000;
const SECONDS = 30;
const TICK_MS = 50;
const PEAK_BUYERS_PER_TICK = 60;
const PEAK_AT_SECONDS = 6;
const HOLD_SECONDS = 45;

/** A rush that builds to its peak and then tails off. */
function buyersAt(seconds: number): number {
  const progress = seconds / PEAK_AT_SECONDS;
  return Math.ceil(
    PEAK_BUYERS_PER_TICK * progress * Math.exp(1 - progress) * (0.5 + Math.random()),
  );
}

/** One key is one line, so the stock is there before any buyer. A second sale restocks. */
async function stockUp(intake: Intake, code: string): Promise<void> {
  for (const [sku, delta] of Object.entries(STOCK)) {
    await intake.submit(createItem, { sku, stock: 0, perUserLimit: 1 });
    await intake.submit(adjustStock, { sku, delta });
  }
  await intake.submit(createCoupon, { code, quantity: COUPONS });
}

async function sendCrowd(intake: Intake, code: string, stop: AbortSignal): Promise<void> {
  let buyers = 0;
  const buy = (): Promise<unknown> => {
    const userId = `${code}-buyer-${(buyers += 1)}`;
    if (buyers % 4 === 0) return intake.submit(claimCoupon, { code, userId });
    const holdSeconds = randomInt(6) === 0 ? HOLD_SECONDS : undefined;
    return intake.submit(purchase, { sku: SKUS[randomInt(SKUS.length)], userId, holdSeconds });
  };
  const openedAt = performance.now();
  for (let seconds = 0; seconds < SECONDS && !stop.aborted;) {
    await Promise.all([pause(TICK_MS, stop), ...Array.from({ length: buyersAt(seconds) }, buy)]);
    seconds = (performance.now() - openedAt) / 1000;
  }
}

/** For `keylane dev` alone: it writes made-up orders. */
export function sampleSaleEndpoint(
  { intake, log }: { intake: Intake; log: Logger },
  stop: AbortSignal,
): Endpoint {
  let running = false;
  return endpoint({
    method: 'post',
    path: '/v1/dev/sample-sale',
    summary: 'Stock sample items and a coupon, and send a crowd to buy them',
    admin: true,
    reply: z.object({
      skus: z.array(z.string()).describe('The items on sale.'),
      code: z.string().describe('The coupon on offer.'),
      seconds: z.int().describe('How long the crowd buys.'),
    }),
    async handle() {
      if (running) throw new Problem(409, 'already_running', 'A sample sale is already running.');
      running = true;
      const code = `SAMPLE${randomInt(100_000, 1_000_000)}`;
      const stocking = stockUp(intake, code);
      void stocking
        .then(() => sendCrowd(intake, code, stop))
        .catch((error) => log.warn({ error: describeError(error) }, 'Sample sale ended early'))
        .finally(() => (running = false));
      await stocking;
      return { skus: SKUS, code, seconds: SECONDS };
    },
  });
}
