import type { Router } from 'express';
import { pageRouter } from '../../shared/platform/http/page-router';

/** /console, as scripts/build-pages.js makes it. */
export function pagesRouter(): Router {
  return pageRouter({
    name: 'console',
    folder: 'console',
    assets: 'console/assets',
    // Trusted Types make the browser refuse any attempt to read text as markup.
    policy: ["img-src 'self'", "require-trusted-types-for 'script'"],
  });
}
