/** Clients that each send a request, wait for its answer, and send the next. */
export interface Crowd {
  clients: number;
  skus: string[];
  /** The nth SKU is chosen 1/n as often as the first. Otherwise all are chosen alike. */
  zipf?: boolean;
  /** More than one makes each request a checkout of that many different SKUs. */
  lines?: number;
  /** A client's rest after each answer. */
  restMs?: number;
}

/** It ends after `seconds` or after `requests`, and then waits for every answer. */
export interface Plan {
  crowds: Crowd[];
  seconds?: number;
  requests?: number;
}

export interface Timing {
  p50: number;
  p99: number;
}

export interface Tally {
  /** From the first request to the last answer. */
  seconds: number;
  /** How many answers had each job status, or each error. */
  answers: Record<string, number>;
  /** For each crowd, in milliseconds. */
  timings: Timing[];
  /** The first crowd's p99 in each slice of the run, as [seconds, milliseconds]. */
  timeline: [number, number][];
}

export function percentile(values: number[], share: number): number {
  return Float64Array.from(values).sort()[Math.max(Math.ceil(values.length * share) - 1, 0)];
}

/** The same choices for every contender. */
function seededRandom(): () => number {
  let state = 2026;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

function skuChooser({ skus, zipf }: Crowd): () => string {
  const random = seededRandom();
  if (!zipf) return () => skus[Math.floor(random() * skus.length)];
  let total = 0;
  const bounds = skus.map((_, rank) => (total += 1 / (rank + 1)));
  return () => {
    const point = random() * total;
    let [low, high] = [0, skus.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (bounds[middle] < point) low = middle + 1;
      else high = middle;
    }
    return skus[low];
  };
}

/** Makes the crowd's request bodies. Every buyer is a different user. */
export function bodyMaker(crowd: Crowd): (buyer: number) => object {
  const choose = skuChooser(crowd);
  const { lines = 1 } = crowd;
  return (buyer) => {
    const userId = `user-${buyer}`;
    if (lines === 1) return { sku: choose(), userId };
    const skus = new Set<string>();
    while (skus.size < lines) skus.add(choose());
    return { userId, lines: [...skus].map((sku) => ({ sku, quantity: 1 })) };
  };
}
