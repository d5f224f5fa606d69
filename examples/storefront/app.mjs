import { fileURLToPath } from 'node:url';
import express from 'express';
import { KeylaneError } from 'keylane/client';

/** A real shop takes the buyer from its own session. Here each tab of the browser says who it is. */
const buyerOf = (request) => request.get('X-Buyer') ?? '';

export function createApp(sale, boxOffice) {
  const app = express();
  app.use(express.static(fileURLToPath(new URL('public', import.meta.url))));
  app.use(express.json());

  app.get('/api/show', async (_request, response) => response.json(await sale.show()));
  for (const action of ['account', 'hold', 'pay', 'release', 'join', 'leave']) {
    app.post(`/api/${action}`, async (request, response) => {
      response.json(await sale[action](buyerOf(request), request.body ?? {}));
    });
  }
  // A real shop keeps these behind its staff's sign-in.
  for (const action of ['open', 'sendCrowd', 'refundCouple', 'clearList']) {
    app.post(`/api/box-office/${action}`, async (_request, response) => {
      await boxOffice[action]();
      response.json({});
    });
  }

  app.use((error, _request, response, next) => {
    if (!(error instanceof KeylaneError)) return next(error);
    response.status(error.status ?? 503).json({ reason: error.code });
  });
  return app;
}
