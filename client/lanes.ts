export type { LaneStatus as Lane } from '../shared/engine/lanes/status';
export type { ParkedKey } from '../shared/engine/waiting/key-views';
