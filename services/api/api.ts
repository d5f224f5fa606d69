import type { RequestHandler } from 'express';
import type { Deployment } from '../../shared/deployment/deployment';
import type { Listener } from '../../shared/http/listen';
import { listen } from '../../shared/http/listen';
import { createApp } from './app';
import { sampleSaleEndpoint } from './console/sample-sale';
import type { ApiContext } from './http/endpoint';
import { Intake } from './intake/intake';
import { createRouter } from './router';

export interface ApiOptions {
  host: string;
  port: number;
  /** Set by `keylane dev` alone. */
  dev?: boolean;
  /** Routes that only this way of running has, such as those of `keylane dev`. */
  extraRouters?: (api: ApiContext) => RequestHandler[];
}

export async function startApi(deployment: Deployment, options: ApiOptions): Promise<Listener> {
  const intake = new Intake(deployment);
  const stopping = new AbortController();
  try {
    const api = { ...deployment, intake, dev: options.dev };
    const extras = api.dev ? [sampleSaleEndpoint(api, stopping.signal)] : [];
    const app = createApp(
      api.log,
      createRouter(api, extras),
      ...(options.extraRouters?.(api) ?? []),
    );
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
