// A mock bank. It takes a few calls a second, and the name of the account decides how a payment goes:
//   closed   it is refused
//   down     every call to pay fails, and nothing is paid
//   silent   it is paid, but every call to pay fails all the same
//   flaky    the first call fails, and the second pays
// Any other account is paid at once.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const CALLS_A_SECOND = Number(process.env.BANK_CALLS_A_SECOND ?? 10);

/** By the caller's id. Once a payment has a status, that never changes. */
const payments = new Map();
const calls = { answered: 0, limited: 0 };
let recentCalls = [];

function isOverLimit() {
  recentCalls = recentCalls.filter((time) => time > Date.now() - 1000);
  if (recentCalls.length >= CALLS_A_SECOND) return true;
  recentCalls.push(Date.now());
  return false;
}

function pay(payment) {
  payment.tries += 1;
  const { account, tries } = payment;
  if (account === 'down' || (account === 'flaky' && tries === 1)) return [503, {}];
  payment.status ??= account === 'closed' ? 'refused' : 'paid';
  return account === 'silent' ? [504, {}] : [200, payment];
}

function stop(payment) {
  payment.status ??= 'stopped';
  return [200, payment];
}

async function answer(request) {
  if (request.method === 'GET') return [200, { calls, payments: Object.fromEntries(payments) }];
  const [, id, action] = /^\/payments\/([\w-]+)\/(pay|stop)$/.exec(request.url) ?? [];
  if (!id) return [404, {}];
  const { account, cents } = await json(request);
  if (isOverLimit()) {
    calls.limited += 1;
    return [429, {}, { 'Retry-After': 1 }];
  }
  calls.answered += 1;
  if (!payments.has(id)) payments.set(id, { account, cents, tries: 0 });
  return (action === 'pay' ? pay : stop)(payments.get(id));
}

const server = createServer(async (request, response) => {
  const [status, body, headers] = await answer(request).catch(() => [400, {}]);
  response.writeHead(status, headers).end(JSON.stringify(body));
});
server.listen(Number(process.env.BANK_PORT ?? 4010), '127.0.0.1', () =>
  console.log(`The bank is at http://127.0.0.1:${server.address().port}`),
);
