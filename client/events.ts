import type { z } from 'zod';
import type { EventView, jobEvents } from '../shared/features/events/schemas';
import type { shopEvents } from '../shared/features/shop/events';
import type { verificationEvents } from '../shared/features/verification/events';
import type { replayPoint } from '../shared/features/webhooks/routes';
import type { WithDates } from './shapes';

export type { AdminChangeView as AdminChange } from '../shared/features/admin-trail/routes';
export type { EventPage, EventView as KeylaneEvent } from '../shared/features/events/schemas';
export type { WebhookView as Webhook } from '../shared/features/webhooks/routes';

type EventTypes = typeof shopEvents & typeof verificationEvents & typeof jobEvents;

/** An event of a built-in type, with the `data` of that type. */
export type KnownEvent<Type extends keyof EventTypes = keyof EventTypes> = {
  [Each in Type]: Omit<EventView, 'type' | 'data'> & {
    type: Each;
    data: z.output<EventTypes[Each]['data']>;
  };
}[Type];

/** Whether the event has one of these types, and has its data. It narrows the type of `data`. */
export function isEvent<Type extends keyof EventTypes>(
  event: Pick<EventView, 'type'> & { data: unknown },
  ...types: Type[]
): event is KnownEvent<Type> {
  return event.data !== null && types.some((type) => type === event.type);
}

export interface EventQuery {
  /** A `nextCursor`, an event's `id`, or `now`. Without it, the oldest event that is kept. */
  after?: string;
  /** Such as `['order.confirmed', 'stock.*']`. */
  types?: string | string[];
  limit?: number;
}

export type Replay = WithDates<z.input<typeof replayPoint>> & { name: string };
