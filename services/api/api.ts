import type { Deployment } from '../../shared/engine/deployment/deployment';
import { Intake } from '../../shared/engine/intake/intake';
import { shopFeature } from '../../shared/features/shop/feature';
import type { Listener } from '../../shared/platform/http/listen';
import { listen } from '../../shared/platform/http/listen';
import { createApp } from './app';
import { sampleSaleEndpoint } from './console/sample-sale';
import { createRouter } from './router';

export interface ApiOptions {
  host: string;
  port: number;
  /** Set by `keylane dev` alone. */
  dev?: boolean;
}

export async function startApi(deployment: Deployment, options: ApiOptions): Promise<Listener> {
  const intake = new Intake(deployment);
  const stopping = new AbortController();
  try {
    const { dev } = options;
    const api = { ...deployment, intake, dev };
    const hasShop = deployment.features.includes(shopFeature);
    const extras = dev && hasShop ? [sampleSaleEndpoint(api, stopping.signal)] : [];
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
