import { engine } from './001-engine';
import { inventory } from './002-inventory';
import { coupons } from './003-coupons';
import { outbox } from './004-outbox';
import { verification } from './005-verification';
import { deliverySubject } from './006-delivery-subject';
import { parking } from './007-parking';
import { shop } from './008-shop';
import { verificationLimits } from './009-verification-limits';
import { binding } from './010-binding';
import { operations } from './011-operations';
import { erasure } from './012-erasure';
import { batchCost } from './013-batch-cost';
import { timers } from './014-timers';
import { waitlist } from './015-waitlist';
import { consoleTables } from './016-console';
import { references } from './017-references';
import { waiting } from './018-waiting';
import { concerts } from './019-concerts';
import { refusedSends } from './020-refused-sends';
import { batchReplies } from './021-batch-replies';
import { claimColumns } from './022-claim-columns';

export interface Migration {
  name: string;
  sql: string;
}

/** In order. A released migration is never edited. */
export const migrations: Migration[] = [
  { name: '001-engine', sql: engine },
  { name: '002-inventory', sql: inventory },
  { name: '003-coupons', sql: coupons },
  { name: '004-outbox', sql: outbox },
  { name: '005-verification', sql: verification },
  { name: '006-delivery-subject', sql: deliverySubject },
  { name: '007-parking', sql: parking },
  { name: '008-shop', sql: shop },
  { name: '009-verification-limits', sql: verificationLimits },
  { name: '010-binding', sql: binding },
  { name: '011-operations', sql: operations },
  { name: '012-erasure', sql: erasure },
  { name: '013-batch-cost', sql: batchCost },
  { name: '014-timers', sql: timers },
  { name: '015-waitlist', sql: waitlist },
  { name: '016-console', sql: consoleTables },
  { name: '017-references', sql: references },
  { name: '018-waiting', sql: waiting },
  { name: '019-concerts', sql: concerts },
  { name: '020-refused-sends', sql: refusedSends },
  { name: '021-batch-replies', sql: batchReplies },
  { name: '022-claim-columns', sql: claimColumns },
];
