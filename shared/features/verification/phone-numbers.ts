// The library is loaded on first use, so that a process which sends no SMS does not keep its tables
// in memory.
import type * as Library from 'libphonenumber-js';

export function phoneNumbers(): typeof Library {
  return require('libphonenumber-js') as typeof Library;
}

/** The same library with its larger tables, which tell mobile numbers from others. */
export function detailedPhoneNumbers(): typeof Library {
  return require('libphonenumber-js/max') as typeof Library;
}
