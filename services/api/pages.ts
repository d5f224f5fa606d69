import type { ServerResponse } from 'node:http';
import path from 'node:path';
import express, { Router } from 'express';

const ROOT = path.join(__dirname, 'pages');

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

/** /console and /docs. They hold no data, and their links are relative to fit any mount path. */
export function pagesRouter(): Router {
  const router = Router({ caseSensitive: true, strict: true });
  const assets = express.static(path.join(ROOT, 'assets'), { setHeaders, redirect: false });
  for (const page of ['console', 'docs']) {
    router.get(`/${page}`, (_request, response) => {
      setHeaders(response);
      response.sendFile(`${page}.html`, { root: ROOT });
    });
    router.get(`/${page}/`, (_request, response) => response.redirect(`../${page}`));
    router.use(`/${page}/assets`, assets);
  }
  return router;
}
