import { Router } from 'express';
import type { Feature } from '../../../shared/engine/deployment/feature';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { pageRouter } from '../../../shared/platform/http/page-router';
import { sendJson } from '../../../shared/platform/http/replies';
import { describeApi } from '../openapi/document';

/** /openapi.json, and /docs to show it, as scripts/build-reference.js makes it. */
export function referenceRouter(endpoints: Endpoint[], features: readonly Feature[]): Router {
  let document: object | undefined;
  // Swagger UI's style sheet holds its icons.
  const policy = ["img-src 'self' data:"];
  return Router({ caseSensitive: true, strict: true })
    .get('/openapi.json', ({ baseUrl }, response) => {
      document ??= describeApi(endpoints, features);
      sendJson(response, 200, { ...document, servers: [{ url: baseUrl || '/' }] });
    })
    .use(pageRouter({ name: 'docs', folder: 'reference', assets: 'reference', policy }));
}
