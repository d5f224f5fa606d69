import { collectDefaultMetrics, Counter, Registry } from 'prom-client';
import { measureActivity } from './activity';
import type { StateParts } from './state';
import { readState } from './state';

/**
 * The problem codes that are worth an alert. Their series start at 0, so that an alert sees the first one.
 */
const SERVER_FAULTS = ['backlog_full', 'store_unavailable', 'internal_error'];

let processRegistry: Registry | undefined;

/** Node.js's own metrics. Collecting starts at the first scrape, so an unwatched process pays nothing. */
function processMetrics(): Registry {
  if (!processRegistry) collectDefaultMetrics({ register: (processRegistry = new Registry()) });
  return processRegistry;
}

/** What one process tells Prometheus. It leaves prom-client's global registry to the user. */
export class Metrics {
  private readonly registry = new Registry();
  private readonly refusals = new Counter({
    name: 'keylane_requests_refused_total',
    help: 'HTTP requests answered with a problem, by its code.',
    labelNames: ['code'],
    registers: [this.registry],
  });

  constructor(private readonly parts: StateParts) {
    measureActivity(parts, this.registry);
    for (const code of SERVER_FAULTS) this.refusals.inc({ code }, 0);
  }

  countRefusal(code: string): void {
    this.refusals.inc({ code });
  }

  async scrape(): Promise<string> {
    const state = await readState(this.parts);
    return Registry.merge([this.registry, state, processMetrics()]).metrics();
  }
}
