import type { ContenderName } from '../contenders/roster';
import type { Run } from '../report/results';
import type { Rig } from '../rig/rig';

export interface Terms {
  /** The length of one timed run. Warm-ups are in proportion. */
  seconds: number;
  /** Multiplies the counts of queued and stored jobs. */
  scale: number;
}

/** One row of a workload's table. */
export interface Cell {
  contender: ContenderName;
  /** Tells apart the rows of one contender: a number of clients, workers, keys or jobs. */
  size?: number;
  /** A second run would teach too little for its time. */
  once?: boolean;
  /** A path that a baseline must have under dist/ to run this. */
  needs?: string;
  run(rig: Rig, checkout?: string): Promise<Run>;
}

export interface Workload {
  title: string;
  /** What `size` counts. */
  sizeOf?: string;
  /** Its subject is what the size does, so each rate is given as a share of the smallest size's. */
  bySize?: boolean;
  /** It runs only when it is named, to keep the default run short. */
  optional?: boolean;
  /** Why this machine cannot run it, if it cannot. */
  obstacle?(rig: Rig): string | undefined;
  cells(terms: Terms): Cell[];
}

export const AMPLE_UNITS = 1_000_000_000;
export const CLIENTS = 256;
