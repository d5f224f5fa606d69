// A storefront for one concert. docs/getting-started/on-sale.md walks through it.
// It starts a Keylane of its own, unless KEYLANE_URL, API_KEY and ADMIN_KEY name one.
import { once } from 'node:events';
import { createClient } from 'keylane/client';
import { createApp } from './app.mjs';
import { BoxOffice } from './box-office.mjs';
import { startLocalKeylane } from './local-keylane.mjs';
import { Sale } from './sale.mjs';

const { KEYLANE_URL, API_KEY, ADMIN_KEY, STOREFRONT_PORT = '4000' } = process.env;
const { url, apiKey, adminKey } = KEYLANE_URL
  ? { url: KEYLANE_URL, apiKey: API_KEY, adminKey: ADMIN_KEY }
  : await startLocalKeylane();

// Buyers' requests use a key that cannot change the show. Only the box office has the admin key.
const sale = new Sale(createClient({ url, apiKey }));
const boxOffice = new BoxOffice(createClient({ url, apiKey: adminKey }));
await boxOffice.announce();

const server = createApp(sale, boxOffice).listen(Number(STOREFRONT_PORT), '127.0.0.1');
await once(server, 'listening');
console.log(`The storefront is at http://127.0.0.1:${server.address().port}/`);
console.log('Open it in two tabs to be two buyers. Ctrl-C stops it.');
