import { once } from 'node:events';
import { createServer } from 'node:http';
import { freePort } from '../../../services/cli/local/ports';
import { pause } from '../../../shared/platform/pacing/waits';
import type { Run } from '../report/results';
import { perRequest } from '../report/results';
import { LOOPBACK } from '../rig/control';
import { metered } from '../rig/meter';
import type { Rig } from '../rig/rig';
import { AMPLE_UNITS, CLIENTS } from './workload';

const DELIVERY_LIMIT_MS = 90_000;

let delivered = 0;
let endpoint: Promise<string> | undefined;

async function openEndpoint(rig: Rig): Promise<string> {
  const server = createServer((request, response) => {
    request.resume().on('end', () => {
      delivered += 1;
      response.end();
    });
  });
  const port = await freePort();
  await once(server.listen(port, LOOPBACK), 'listening');
  rig.adopt({ stop: async () => void server.close().closeAllConnections() });
  return `http://${LOOPBACK}:${port}/`;
}

/** Sells `count` units, and times that up to the arrival of the last order's webhook. */
export async function runWebhooks(rig: Rig, count: number, checkout?: string): Promise<Run> {
  const webhookUrl = await (endpoint ??= openEndpoint(rig));
  const stand = await rig.wake({ contender: 'keylane', webhookUrl, checkout });
  async function sell(): Promise<Run> {
    const shelf = await stand.shelf(1, { units: AMPLE_UNITS });
    const [before, start] = [delivered, performance.now()];
    const [{ answers }, usage] = await metered(rig.pidsOf(stand), async () => {
      const tally = await rig.drive(stand, {
        crowds: [{ clients: CLIENTS, skus: shelf.skus }],
        requests: count,
      });
      while (delivered < before + count && performance.now() < start + DELIVERY_LIMIT_MS)
        await pause(5);
      return tally;
    });
    const rate = (count * 1000) / (performance.now() - start);
    await stand.until(`not exists (select from keylane.outbox where status = 'queued')`);
    const audit = await stand.audit(shelf, answers);
    if (delivered !== before + count)
      audit.faults.push(`${delivered - before} webhooks for ${count} orders`);
    return { rate, ...perRequest(usage, count), ...audit, answers, figures: {} };
  }
  await stand.once('webhooks', sell);
  return sell();
}
