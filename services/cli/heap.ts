import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

/** An API stays below this in a sale. It gets above it only by holding thousands of connections. */
const LARGE_HEAP_BYTES = 80e6;
const GROWTH_PERCENT = { small: 100, large: 30 };
const LOOK_EVERY_MS = 250;

let growthPercent: number | undefined;

/** Sets by how much the heap may outgrow its live objects before V8 collects. V8 would allow 300%. */
export function limitGarbage(percent = GROWTH_PERCENT.small): void {
  if (percent !== growthPercent) setFlagsFromString(`--heap-growing-percent=${percent}`);
  growthPercent = percent;
}

/**
 * Makes V8 collect garbage sooner, but only while the heap is large. Doing so always would slow a
 * sale by 5%.
 */
export function keepLargeHeapTight(): void {
  setInterval(() => {
    const old = getHeapSpaceStatistics().find((space) => space.space_name === 'old_space');
    const isLarge = Number(old?.space_used_size) > LARGE_HEAP_BYTES;
    limitGarbage(isLarge ? GROWTH_PERCENT.large : GROWTH_PERCENT.small);
  }, LOOK_EVERY_MS).unref();
}

/**
 * V8 notes which places in the code make objects that live long, and from then on makes those objects in the
 * old heap. The first burst of waiting requests misleads it. Every later request then outlives its answer
 * until a full collection, which costs an API a fifth of its time.
 */
export function keepNewObjectsYoung(): void {
  setFlagsFromString('--no-allocation-site-pretenuring');
}
