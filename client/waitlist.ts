import type { z } from 'zod';
import type { entryQuery } from '../shared/features/shop/waitlist/listing';
import type { Identifier } from './inventory';

export type {
  DrawEntryPage,
  DrawEntryView as DrawEntry,
  DrawView as Draw,
  EntryView as WaitlistEntry,
  WaitlistPage,
} from '../shared/features/shop/waitlist/schemas';

export type WaitlistFilter = Omit<z.input<typeof entryQuery>, 'limit' | 'cursor'> & {
  sku: Identifier;
};
