import type { QueuedRequest } from '../jobs/job';
import type { Lane, LaneMap } from '../routing/lanes';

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
