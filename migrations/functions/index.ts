import { batchFunctions } from './batches';
import { bindingFunctions } from './binding';
import { claimFunctions } from './claims';
import { eventFunctions } from './events';
import { lockFunctions } from './locks';
import { orderChangeFunctions } from './order-changes';
import { scheduleFunctions } from './schedules';
import { shopFunctions } from './shop';
import { timerFunctions } from './timers';
import { waitingFunctions } from './waiting';

/**
 * Every SQL function as it is today. They are all written anew whenever a migration is applied, so
 * a release that changes a function also adds a migration. That migration drops the old function
 * if its parameters or its result change.
 */
export const functions = [
  lockFunctions,
  bindingFunctions,
  batchFunctions,
  timerFunctions,
  waitingFunctions,
  claimFunctions,
  scheduleFunctions,
  shopFunctions,
  orderChangeFunctions,
  eventFunctions,
].join('\n');
