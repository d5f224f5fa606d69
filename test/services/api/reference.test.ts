import express from 'express';
import { defineOperation, succeed, z } from '../../../index';
import { listen } from '../../../shared/platform/http/listen';
import { sharedBrowser } from '../../support/browser';
import { ADMIN_KEY, Caller } from '../../support/caller';
import { embed, stackPerTest } from '../../support/stack';
import { until } from '../../support/until';

const HOSTILE = '<img src=x onerror=alert(1)><script>alert(1)</script>';

const open = sharedBrowser();
const t = stackPerTest();

const save = defineOperation({
  name: 'save',
  summary: HOSTILE,
  schema: z.object({ name: z.string() }),
  keys: () => 'a',
  handle: async () => succeed(),
});

test('under a mount path, the reference shows each route with its outcomes, and runs an example', async () => {
  const keylane = await embed(await t.stack.open(), { operations: [save] });
  const app = express().use('/shop/line', keylane.router());
  const server = t.stack.adopt(await listen(app, { host: '127.0.0.1', port: 0 }));
  const api = t.stack.adopt(new Caller(`${server.url}/shop/line`));
  const { paths, webhooks } = await api.get('/openapi.json');

  const page = await open(`${api.url}/docs/`);
  await page.getByText(HOSTILE).waitFor();
  expect(await page.locator('.opblock').count()).toBe(
    Object.values({ ...paths, ...webhooks }).flatMap(Object.keys).length,
  );

  await page.getByRole('button', { name: 'Authorize', exact: true }).click();
  const form = page.locator('.auth-container');
  await form.getByRole('textbox').fill(ADMIN_KEY);
  await form.getByText('Authorize', { exact: true }).click();
  await form.getByText('Close').click();

  const route = page.locator('.opblock-post', { hasText: 'Create an item' });
  await route.locator('.opblock-summary-control').click();
  await route.getByRole('row', { name: /already_exists The name is taken/ }).waitFor();
  await page.setViewportSize({ width: 390, height: 800 });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(390);
  await route.getByRole('button', { name: 'Try it out' }).click();
  await route.getByRole('button', { name: 'Execute' }).click();
  await route.locator('.live-responses-table', { hasText: '"succeeded"' }).waitFor();
  expect(await api.get('/v1/items/poster')).toMatchObject({ available: 100 });

  await page.goto(`${api.url}/docs#/jobs/post-jobs-by-id-cancel`);
  const linked = page.locator('.opblock.is-open', { hasText: 'post-jobs-by-id-cancel' });
  await until(async () => Math.abs((await linked.boundingBox()).y) < 100, 5000);
  await page.evaluate(`location.hash = '#/orders/order.confirm'`);
  const dotted = page.locator('.opblock.is-open', { hasText: 'order.confirm' });
  await until(async () => Math.abs((await dotted.boundingBox()).y) < 100, 5000);

  const policy = (await api.send('GET', '/docs')).headers['content-security-policy'];
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  expect(policy).not.toContain('unsafe');
  expect(await api.get('/docs/assets/swagger-ui/NOTICE')).toContain('SmartBear');
});
