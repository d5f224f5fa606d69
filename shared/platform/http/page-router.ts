import type { ServerResponse } from 'node:http';
import path from 'node:path';
import express, { Router } from 'express';

const DIST = path.join(path.dirname(require.resolve('keylane/package.json')), 'dist');

const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'connect'].map((kind) => `${kind}-src 'self'`),
  ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
];

interface Page {
  /** Its path, without the slash. */
  name: string;
  /**
   * Two folders under dist/. `folder` has the page's index.html, and `assets` has the files that
   * the page loads.
   */
  folder: string;
  assets: string;
  /** What it adds to the content security policy. */
  policy: string[];
}

/**
 * Serves a page that contains no data. The page's links are relative, so it works under any mount
 * path.
 */
export function pageRouter({ name, folder, assets, policy }: Page): Router {
  const setHeaders = (response: ServerResponse): void => {
    response.setHeader('Content-Security-Policy', [...POLICY, ...policy].join('; '));
    response.setHeader('X-Content-Type-Options', 'nosniff');
    response.setHeader('Referrer-Policy', 'no-referrer');
    response.setHeader('Cross-Origin-Opener-Policy', 'same-origin');
  };
  const files = express.static(path.join(DIST, assets), {
    setHeaders,
    redirect: false,
    index: false,
  });
  return Router({ caseSensitive: true, strict: true })
    .get(`/${name}`, (_request, response) => {
      setHeaders(response);
      response.sendFile('index.html', { root: path.join(DIST, folder) });
    })
    .get(`/${name}/`, (_request, response) => response.redirect(`../${name}`))
    .use(`/${name}/assets`, files);
}
