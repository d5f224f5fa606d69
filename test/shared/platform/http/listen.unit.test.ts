import { connect } from 'node:net';
import { listen } from '../../../../shared/platform/http/listen';
import { until } from '../../../support/until';

const address = { host: '127.0.0.1', port: 0, requestTimeoutMs: 200 };
/** Half of the 30 s that Node.js lets pass between two looks at its connections by default. */
const DEADLINE_MS = 15_000;

let listener;
afterEach(() => listener.stop());

/** Sends `text`, and gives all that came back once the server has closed the connection. */
async function replyTo(text: string): Promise<string> {
  const socket = connect(Number(new URL(listener.url).port), address.host);
  let reply = '';
  socket.on('data', (chunk) => (reply += chunk)).write(text);
  await until(() => socket.closed, DEADLINE_MS).finally(() => socket.destroy());
  return reply;
}

test.each([
  ['body', 'POST / HTTP/1.1\r\nHost: shop\r\nContent-Length: 9\r\n\r\n{'],
  ['header', 'POST / HTTP/1.1\r\nHost: sh'],
])('a half-sent %s is closed once its time is up', async (_part, text) => {
  listener = await listen((request) => request.resume(), address);
  expect(await replyTo(text)).toMatch(/^HTTP\/1.1 408/);
});

test('a request that has arrived whole may wait longer for its answer', async () => {
  let held;
  listener = await listen((_request, response) => (held ??= response), address);
  const waiting = replyTo('GET / HTTP/1.1\r\nHost: shop\r\nConnection: close\r\n\r\n');
  await until(() => held !== undefined);
  // This request starts later, so its end shows that the limit has passed for both.
  await replyTo('GET / HT');
  held.end();
  expect(await waiting).toMatch(/^HTTP\/1.1 200/);
});
