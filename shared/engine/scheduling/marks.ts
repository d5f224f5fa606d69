import type { QueuedRequest } from '../jobs/job';
import type { Lane, LaneMap } from '../routing/lanes';
import type { Envelope, LanePorts } from './ports';

/** The other lanes that may hold a job which shares a key with one of these requests in `lane`. */
export function lanesToMark(lanes: LaneMap, lane: Lane, requests: QueuedRequest[]): Lane[] {
  const { family, multiKey, name } = lane;
  const others = lanes.ofFamily(family).filter((other) => other.name !== name);
  if (lanes.otherCount) return others;
  if (!multiKey) return others.filter((other) => other.multiKey);
  if (requests.some(({ namesId }) => namesId)) return others;
  const keys = new Set(requests.flatMap((request) => request.keys));
  return [...new Set([...keys].map((key) => lanes.ofKey(family, key)))];
}

/**
 * Removes the marks on lanes that no longer exist, because the lane count was lowered. Every job that such a
 * lane accepted has been settled or parked. But an API that was frozen may have added an envelope there
 * since. No worker would take that envelope, so an envelope that waited for it would wait for ever.
 */
export async function forgetDroppedLanes(
  ports: Pick<LanePorts, 'lanes' | 'store'>,
  envelopes: Envelope[],
): Promise<void> {
  const known = new Set(ports.lanes().all.map(({ name }) => name));
  if (envelopes.every(({ marks }) => Object.keys(marks).every((lane) => known.has(lane)))) return;
  const existing = await ports.store.readLaneNames();
  for (const envelope of envelopes) {
    const kept = Object.entries(envelope.marks).filter(([lane]) => existing.includes(lane));
    envelope.marks = Object.fromEntries(kept);
  }
}
