import { randomUUID } from 'node:crypto';

/** Longer than the benchmark, so that no hold lapses in it. */
const HOLD_SECONDS = 7200;

/** Clients that each send a request, wait for its answer, and send the next. */
export interface Crowd {
  clients: number;
  skus: string[];
  /** Of each purchase. */
  quantity?: number;
  /** More than one makes each request a checkout of that many different SKUs. */
  lines?: number;
  /** Only one request in so many is such a checkout. */
  checkoutEvery?: number;
  /** The crowd sends at this steady rate. A wait then counts from when its request was due. */
  perSecond?: number;
  /** Sends no key and asks for no hold. */
  plain?: boolean;
  /** Makes every request. Otherwise each comes from a new buyer. */
  buyer?: string;
}

/** It ends after `seconds` or after `requests`, and then waits for every answer. */
export interface Plan {
  crowds: Crowd[];
  seconds?: number;
  requests?: number;
  /** An own operation, to be sent in place of a purchase. */
  operation?: string;
}

export interface Request {
  type: string;
  body: { userId: string; sku?: string; quantity?: number; lines?: object[]; holdSeconds?: number };
  key?: string;
}

/** The part of a job that every contender answers with. */
export interface Answer {
  status: string;
  reason?: string;
  result?: { orderId?: string };
}

export interface Timing {
  p50: number;
  p99: number;
}

export interface Tally {
  /** From the first request to the last answer. */
  seconds: number;
  /** How many answers had each reason, or else each status, or each error. */
  answers: Record<string, number>;
  /** The first crowd's answers, and how long they took in milliseconds. */
  first: Timing & { count: number; waits?: number[] };
}

export function percentile(values: number[], share: number): number {
  return Float64Array.from(values).sort()[Math.max(Math.ceil(values.length * share) - 1, 0)];
}

/** The same choices for every contender. */
function seededRandom(): () => number {
  let state = 2026;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

export function pathOf({ type }: Request): string {
  return type === 'purchase' || type === 'checkout' ? `/v1/${type}s` : `/v1/operations/${type}`;
}

/** Makes the crowd's requests. Keys and buyers' ids are random, as real ones are. */
export function requestMaker(crowd: Crowd, operation = 'purchase'): () => Request {
  const { skus, checkoutEvery = 1, plain, buyer, quantity } = crowd;
  let made = 0;
  const random = seededRandom();
  const choose = () => skus[Math.floor(random() * skus.length)];
  const holdSeconds = plain ? undefined : HOLD_SECONDS;
  return () => {
    const lines = (made += 1) % checkoutEvery === 0 ? (crowd.lines ?? 1) : 1;
    const [userId, key] = [buyer ?? randomUUID(), plain ? undefined : randomUUID()];
    if (lines === 1)
      return { type: operation, key, body: { sku: choose(), quantity, userId, holdSeconds } };
    const chosen = new Set<string>();
    while (chosen.size < lines) chosen.add(choose());
    const body = { userId, holdSeconds, lines: [...chosen].map((sku) => ({ sku, quantity: 1 })) };
    return { type: 'checkout', key, body };
  };
}
