import { eventFunctions } from './events';
import { shopFunctions } from './shop';

/**
 * Every SQL function as it is today. They are all written anew whenever a migration is applied, so
 * a release that changes a function also adds a migration. That migration drops the old function
 * if its parameters or its result change.
 */
export const functions = [shopFunctions, eventFunctions].join('\n');
