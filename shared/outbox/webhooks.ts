import type { Job } from '../operations/operation';
import type { JobEvent } from '../operations/outcome';
import type { Transaction } from '../postgres/connect';
import type { Settings } from '../settings/settings';

export type Decision = { job: Job; verdict?: { events?: JobEvent[] } };

export const stageWebhooks: (
  trx: Transaction,
  settings: Settings,
  decisions: Decision[],
) => Promise<void> = () => Promise.resolve();
