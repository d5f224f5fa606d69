import type { z } from 'zod';

/** What the API reference says of the events of one type. */
export interface EventType<Data extends z.ZodType = z.ZodType> {
  summary: string;
  data: Data;
}

export function eventType<Data extends z.ZodType>(summary: string, data: Data): EventType<Data> {
  return { summary, data };
}
