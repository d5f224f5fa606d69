import type { ServerResponse } from 'node:http';
import path from 'node:path';
import express, { Router } from 'express';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { sendJson } from '../../../shared/platform/http/replies';
import { describeApi } from '../openapi/document';

/** Made by scripts/build-reference.js. */
const ROOT = path.join(path.dirname(require.resolve('keylane/package.json')), 'dist/reference');

const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'connect'].map((kind) => `${kind}-src 'self'`),
  // Swagger UI's style sheet holds its icons.
  "img-src 'self' data:",
  ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
].join('; ');

function setHeaders(response: ServerResponse): void {
  response.setHeader('Content-Security-Policy', POLICY);
  response.setHeader('X-Content-Type-Options', 'nosniff');
  response.setHeader('Referrer-Policy', 'no-referrer');
  response.setHeader('Cross-Origin-Opener-Policy', 'same-origin');
}

/** /openapi.json, and /docs to show it. The page's links are relative, to fit any mount path. */
export function referenceRouter(endpoints: Endpoint[]): Router {
  let document: object | undefined;
  return Router({ caseSensitive: true, strict: true })
    .get('/openapi.json', ({ baseUrl }, response) => {
      document ??= describeApi(endpoints);
      sendJson(response, 200, { ...document, servers: [{ url: baseUrl || '/' }] });
    })
    .get('/docs', (_request, response) => {
      setHeaders(response);
      response.sendFile('index.html', { root: ROOT });
    })
    .get('/docs/', (_request, response) => response.redirect('../docs'))
    .use('/docs/assets', express.static(ROOT, { setHeaders, redirect: false, index: false }));
}
