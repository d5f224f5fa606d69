import { z } from 'zod';
import { time } from '../../../platform/input/fields';
import type { OrderStatus } from '../inventory/schemas';
import { orderStatus } from '../inventory/schemas';
import { stockName } from '../sales/lines';
import { seatView } from '../seats/schemas';

export const drawView = z
  .object({
    number: z.int().describe("Counts the item's draws, from 1."),
    seedHash: z.string().describe('The SHA-256 of `seed`, in hex. Shown from the start.'),
    seed: z.string().optional().describe('Shown once the draw is made.'),
    drawnAt: time.optional().describe('When the draw was made.'),
    partial: z
      .literal(true)
      .optional()
      .describe(
        'Present if release 0.2.0 made it. Entrants who had left by the upgrade are missing.',
      ),
  })
  .meta({ title: 'Draw' });

const drawEntryView = z
  .object({
    rank: z.int().describe('From 1, with no gaps. Rank 1 was first in line.'),
    userId: z.string().nullable().describe('The entrant. Null if they have been erased.'),
    ticket: z.string().describe('The HMAC-SHA256 of `userId` under the seed, in hex.'),
  })
  .meta({ title: 'DrawEntry' });

const nextCursor = z.string().nullable().describe('Pass it as `cursor`; null on the last page.');

export const drawEntryPage = z.object({
  draw: drawView.describe('The draw that they entered.'),
  data: z.array(drawEntryView).describe('By rank.'),
  nextCursor,
});

/** What someone asked a list for. */
export const wishView = z.object({
  sku: stockName.sku,
  variant: z
    .string()
    .optional()
    .describe('The variant that was offered; until then, the first choice.'),
  variants: z.array(z.string()).optional().describe('All the choices, if the buyer gave several.'),
  userId: z.string().describe('The buyer.'),
  quantity: z.int().describe('The most units that the buyer wants.'),
  minQuantity: z.int().optional().describe('The fewest, if that is more than 1.'),
  together: z.literal(false).optional().describe('Present if seats need not be side by side.'),
});

/** An entry is `offered` only while its hold lasts. Afterwards it has the status of that order. */
export function statusOfEntry(offer: OrderStatus | null): EntryView['status'] {
  return offer === 'held' ? 'offered' : (offer ?? 'waiting');
}

export const entryStatus = z.enum(['waiting', 'offered'], { error: 'must be waiting or offered' });

export const joinReceipt = z.object({
  status: entryStatus.describe('`offered` once units have been held for the buyer.'),
  draw: drawView.optional().describe('Present if the buyer joined before the opening.'),
  orderId: z.uuid().optional().describe('The hold that was offered.'),
  variant: z.string().optional().describe('The variant in that hold, if the item has any.'),
  offeredQuantity: z
    .int()
    .optional()
    .describe('Units in that hold: from `minQuantity` to `quantity`.'),
  seats: z
    .array(seatView)
    .optional()
    .describe('The seats in that hold, if the stock has named seats.'),
  expiresAt: time.optional().describe('When that hold runs out.'),
});

export const entryView = z
  .object({
    ...joinReceipt.shape,
    ...wishView.shape,
    status: z
      .enum(['waiting', 'offered', 'confirmed', 'cancelled', 'expired'])
      .describe('`offered` while units are held for the buyer, and then what became of that hold.'),
    holdSeconds: z.int().describe('How long an offer is held.'),
    joinedAt: time.describe('When the buyer joined.'),
    position: z
      .int()
      .optional()
      .describe('Among those who wait for the variant; 1 is next. Absent until the draw is made.'),
    ticket: z.string().optional().describe('What the draw gave the buyer. Lower comes first.'),
    orderStatus: orderStatus.optional().describe('What has become of the offer.'),
  })
  .meta({ title: 'WaitlistEntry' });

const demand = {
  waiting: z.int().describe('People who wait.'),
  wanted: z.int().describe('Units that they want.'),
};

export const waitlistPage = z.object({
  data: z.array(entryView).describe('By variant, then in the order of the list.'),
  nextCursor,
  ...demand,
  variants: z
    .array(z.object({ name: z.string().describe('Of the variant.'), ...demand }))
    .optional()
    .describe(
      'The same counts for each variant, if the item has any. A buyer counts in each of their choices.',
    ),
  draw: drawView.optional().describe('The latest.'),
});

export type DrawView = z.output<typeof drawView>;
export type DrawEntryView = z.output<typeof drawEntryView>;
export type DrawEntryPage = z.output<typeof drawEntryPage>;
export type JoinReceipt = z.output<typeof joinReceipt>;
export type EntryView = z.output<typeof entryView>;
export type WaitlistPage = z.output<typeof waitlistPage>;
