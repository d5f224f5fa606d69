import type { Deployment } from '../../shared/deployment/deployment';
import type { Listener } from '../../shared/http/listen';
import { listen } from '../../shared/http/listen';
import type { Mailbox } from '../../shared/outbox/mailbox';
import { createApp } from './app';
import { mailboxEndpoint } from './console/mailbox';
import { sampleSaleEndpoint } from './console/sample-sale';
import { Intake } from './intake/intake';
import { createRouter } from './router';

export interface ApiOptions {
  host: string;
  port: number;
  /** Set by `keylane dev` alone. */
  dev?: { mailbox: Mailbox };
}

export async function startApi(deployment: Deployment, options: ApiOptions): Promise<Listener> {
  const intake = new Intake(deployment);
  const stopping = new AbortController();
  try {
    const { dev } = options;
    const api = { ...deployment, intake, dev: dev !== undefined };
    const extras = dev
      ? [sampleSaleEndpoint(api, stopping.signal), mailboxEndpoint(dev.mailbox)]
      : [];
    const app = createApp(api.log, createRouter(api, extras));
    const listener = await listen(app, options);
    return {
      url: listener.url,
      async stop() {
        stopping.abort();
        intake.stopWaiting();
        await listener.stop();
        await intake.close();
      },
    };
  } catch (error) {
    await intake.close();
    throw error;
  }
}
