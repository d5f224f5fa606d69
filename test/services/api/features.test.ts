import { defineOperation, z } from '../../../index';
import { sharedBrowser } from '../../support/browser';
import { stackPerTest } from '../../support/stack';
import { ConsolePage } from './console/page';

const open = sharedBrowser();
const t = stackPerTest();

const broken = defineOperation({
  name: 'broken',
  schema: z.object({}),
  keys: () => 'item:own',
  handle: () => Promise.reject(new Error('A defect')),
});

const ENGINE_HEADINGS = ['admin', 'health', 'jobs', 'lanes', 'operations'];
const ROUTES = [
  'items',
  'verifications',
  'deliveries',
  'webhooks',
  'events',
  'admin-changes',
  'erasures/a',
];

test.each([
  ['none', [], [], []],
  [
    'shop',
    ['carts', 'coupons', 'events', 'items', 'orders'],
    ['items', 'events'],
    ['Items', 'Coupons', 'Orders'],
  ],
  [
    'verification,admin-trail',
    ['deliveries', 'events', 'verifications'],
    ['verifications', 'deliveries', 'events', 'admin-changes'],
    ['Deliveries', 'Admin trail'],
  ],
])(
  'with the features %s, nothing of the others is served',
  async (names, headings, routes, screens) => {
    await t.stack.open({ KEYLANE_FEATURES: names });
    await t.stack.worker({ operations: [broken] });
    const api = await t.stack.api({ operations: [broken] });

    const { paths } = await api.get('/openapi.json');
    const tags = Object.values(paths).flatMap((each) =>
      Object.values(each).map(({ tags }) => tags[0]),
    );
    expect(new Set(tags)).toEqual(new Set([...ENGINE_HEADINGS, ...headings]));
    const served = [];
    for (const route of ROUTES)
      if (!/no such route/.test((await api.send('GET', `/v1/${route}`)).body.detail ?? ''))
        served.push(route);
    expect(served).toEqual(routes);
    const { data } = await api.accept('/v1/jobs', { jobs: [{ type: 'purchase', input: {} }] });
    expect(data[0].code).toBe(names === 'shop' ? 'invalid' : 'not_found');

    const { id } = await api.run('/v1/operations/broken', {});
    if (names === 'shop') await api.run('/v1/items', { sku: 'own', stock: 1 });
    const ui = new ConsolePage(await open(`${api.url}/console`));
    const missed = [];
    ui.page.on('response', (response) => response.status() === 404 && missed.push(response.url()));
    await (await ui.signIn()).shows('.menu', 'Lanes');
    const menu = await ui.page.locator('.menu a').allInnerTexts();
    const always = ['Overview', 'Jobs', 'Tasks', 'Lanes', 'API reference'];
    expect(menu.filter((label) => !always.includes(label))).toEqual(screens);

    // Every screen that a link leads to, starting from the job.
    const addresses = new Set([`#/jobs/${id}`]);
    for (const address of addresses) {
      await ui.page.goto(`${api.url}/console${address}`);
      await ui.page.evaluate('new Promise(requestAnimationFrame)');
      await ui.shows('main', /^(?!.*(Loading|No such screen)).{15}/s);
      const links = await ui.page
        .locator('a[href^="#"]')
        .evaluateAll((all) => all.map((a) => a.hash));
      for (const link of links) if (!link.includes('?')) addresses.add(link);
    }
    expect(missed).toEqual([]);
    await ui.page.goto(`${api.url}/console#/items`);
    await ui.shows('h1', names === 'shop' ? 'Items' : 'No such screen');
  },
);
