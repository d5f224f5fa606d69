import { z } from 'zod';
import { time } from '../../../platform/input/fields';
import { orderStatus } from '../inventory/schemas';
import { lineView } from '../sales/lines';

export const drawView = z
  .object({
    number: z.int().describe("Counts the item's draws, from 1."),
    seedHash: z.string().describe('The SHA-256 of `seed`, in hex. Shown from the start.'),
    seed: z.string().optional().describe('Shown once the draw is made.'),
    drawnAt: time.optional().describe('When the draw was made.'),
  })
  .meta({ title: 'Draw' });

export const entryStatus = z.enum(['waiting', 'offered'], { error: 'must be waiting or offered' });

export const joinReceipt = z.object({
  status: entryStatus.describe('`offered` once units have been held for the buyer.'),
  draw: drawView.optional().describe('Present if the buyer joined before the opening.'),
  orderId: z.uuid().optional().describe('The hold that was offered.'),
  offeredQuantity: z.int().optional().describe('Units in that hold: from 1 to `quantity`.'),
  expiresAt: time.optional().describe('When that hold runs out.'),
});

export const entryView = z
  .object({
    ...lineView.shape,
    quantity: z.int().describe('The most units that the buyer wants.'),
    userId: z.string().describe('The buyer.'),
    holdSeconds: z.int().describe('How long an offer is held.'),
    joinedAt: time.describe('When the buyer joined.'),
    ...joinReceipt.shape,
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
  nextCursor: z.string().nullable().describe('Pass it as `cursor`; null on the last page.'),
  ...demand,
  variants: z
    .array(z.object({ name: z.string().describe('Of the variant.'), ...demand }))
    .optional()
    .describe('The same counts for each variant, if the item has any.'),
  draw: drawView.optional().describe('The latest.'),
});

export type DrawView = z.output<typeof drawView>;
export type JoinReceipt = z.output<typeof joinReceipt>;
export type EntryView = z.output<typeof entryView>;
export type WaitlistPage = z.output<typeof waitlistPage>;
