// Loaded on first use, so that a process which sends no SMS does not hold their tables.
import type * as Library from 'libphonenumber-js';

export function phoneNumbers(): typeof Library {
  return require('libphonenumber-js') as typeof Library;
}

/** With the larger tables, which tell mobile numbers from others. */
export function detailedPhoneNumbers(): typeof Library {
  return require('libphonenumber-js/max') as typeof Library;
}
