// What this scenario's deployment has beyond the common settings, before and after the upgrade.
import path from 'node:path';
import { SIGNING_SECRET } from '../../support/providers';

export const MODULES = { known: 'operations.mjs', newer: 'newer-operations.mjs' };

/** The arguments that load one of the modules. */
export const moduleArgs = (name, folder = __dirname) => ['--operations', path.join(folder, name)];

export const settingsWith = (bank, webhookUrl) => ({
  BANK_URL: bank.url,
  KEYLANE_WEBHOOK_EVENTS: 'order.confirmed',
  KEYLANE_WEBHOOK_ENDPOINTS: `partner ${webhookUrl}/partner ${SIGNING_SECRET} coupon.*`,
});
