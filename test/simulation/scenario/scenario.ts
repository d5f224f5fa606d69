import type { Deployment, Settings } from '../deployment/deployment';
import type { World } from '../world/world';

/** What one seed does to a deployment. */
export interface Scenario {
  settingsFor(world: World): Settings;
  /** Resolves when all requests are accepted, and all faults are mended but the lasting ones. */
  play(deployment: Deployment): Promise<void>;
  /** How long a job may take once nothing is ahead of it, and the check that a longer wait fails. */
  patience: { ms: number; check: 'healing' | 'fairness' };
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

export function anyKeys(world: World, keys: string[]): string[] {
  return [...new Set(range(world.pick([1, 1, 1, 2, 2, 3])).map(() => world.pick(keys)))];
}
