import type { ServerResponse } from 'node:http';
import path from 'node:path';
import express, { Router } from 'express';

/** Made by scripts/build-pages.js. */
const ROOT = path.join(path.dirname(require.resolve('keylane/package.json')), 'dist/console');

/** Trusted Types make the browser refuse any attempt to read text as markup. */
const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
  ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
  "require-trusted-types-for 'script'",
].join('; ');

function setHeaders(response: ServerResponse): void {
  response.setHeader('Content-Security-Policy', POLICY);
  response.setHeader('X-Content-Type-Options', 'nosniff');
  response.setHeader('Referrer-Policy', 'no-referrer');
  response.setHeader('Cross-Origin-Opener-Policy', 'same-origin');
}

/** /console. The page holds no data, and its links are relative to fit any mount path. */
export function pagesRouter(): Router {
  const assets = express.static(path.join(ROOT, 'assets'), { setHeaders, redirect: false });
  return Router({ caseSensitive: true, strict: true })
    .get('/console', (_request, response) => {
      setHeaders(response);
      response.sendFile('index.html', { root: ROOT });
    })
    .get('/console/', (_request, response) => response.redirect('../console'))
    .use('/console/assets', assets);
}
