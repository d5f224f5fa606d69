import { beginLaneChange } from '../../../shared/engine/lanes/resize';
import { readLayout } from '../../../shared/engine/stores/layout';
import type { Stores } from '../../../shared/engine/stores/stores';
import { pause } from '../../../shared/platform/pacing/waits';
import type { Dice } from './dice';

const LOOK_EVERY_MS = 100;
const MAX_REST_MS = 2000;

/** Only begins the change, as a command that was cut short would. The workers must finish it. */
async function changeTo(stores: Stores, count: number, abandoned: AbortSignal): Promise<void> {
  const isDone = async (): Promise<boolean> => {
    await beginLaneChange(stores, count);
    const { lanes, last } = await readLayout(stores.db);
    return lanes === count && last === undefined;
  };
  // A fault may have PostgreSQL down.
  while (!(await isDone().catch(() => false))) {
    if (abandoned.aborted) throw new Error(`The lane count never became ${count}`);
    await pause(LOOK_EVERY_MS);
  }
}

/** Raises the lane count from the default of 4, and then takes it below that. */
export async function changeLanesUpAndDown(
  stores: Stores,
  dice: Dice,
  abandoned: AbortSignal,
  announce: (event: string) => void,
): Promise<void> {
  for (const count of [dice.between(5, 8), dice.between(1, 3)]) {
    await pause(dice.between(0, MAX_REST_MS));
    announce(`change to ${count} lane(s)`);
    await changeTo(stores, count, abandoned);
  }
}
