import { Router } from 'express';
import { Registry } from 'prom-client';
import type { Metrics } from '../../shared/engine/metrics/metrics';
import type { EngineSettings } from '../../shared/engine/stores/settings';
import { sendJson } from '../../shared/platform/http/replies';
import { adminKeysOf, scrapeGuard } from './auth';

/** /healthz, /readyz and /metrics, which an API and a worker both serve. */
export function monitoringRouter(
  settings: EngineSettings,
  metrics: Metrics,
  assertReady: () => Promise<void>,
): Router {
  const admins = adminKeysOf(settings);
  const guard = scrapeGuard([...settings.metricsKeys, ...admins.map(({ key }) => key)]);
  return Router({ caseSensitive: true })
    .get('/healthz', (_request, response) => sendJson(response, 200, { status: 'alive' }))
    .get('/readyz', async (_request, response) => {
      await assertReady();
      sendJson(response, 200, { status: 'ready' });
    })
    .get('/metrics', async (request, response) => {
      guard(request);
      const text = await metrics.scrape();
      const type = Registry.PROMETHEUS_CONTENT_TYPE;
      response.writeHead(200, { 'Content-Type': type, 'Cache-Control': 'no-store' }).end(text);
    });
}
