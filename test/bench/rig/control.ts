import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { text } from 'node:stream/consumers';

export const LOOPBACK = '127.0.0.1';

/** Lets the harness call these functions in this process, and tells it that the process is up. */
export async function serveControl(
  handlers: Record<string, (argument: never) => unknown>,
): Promise<void> {
  const server = createServer(async (incoming, response) => {
    try {
      const argument = JSON.parse(await text(incoming)) as never;
      response.end(JSON.stringify((await handlers[String(incoming.url).slice(1)](argument)) ?? {}));
    } catch (error) {
      response.writeHead(500).end(String(error));
    }
  });
  await once(server.listen(Number(process.env.CONTROL_PORT), LOOPBACK), 'listening');
  // A CPU profile is written only on an orderly exit.
  process.on('SIGTERM', () => process.exit(0));
  console.log('Process started');
}

/** On a connection of its own: one kept open would not survive the other end being frozen. */
export async function post<Reply>(port: number, path: string, body: unknown, extra = {}) {
  const headers = { 'Content-Type': 'application/json', ...extra };
  const sending = request({ host: LOOPBACK, port, path, method: 'POST', headers, agent: false });
  const [response] = await once(sending.end(JSON.stringify(body)), 'response');
  const reply = await text(response);
  if (response.statusCode >= 300) throw new Error(`POST ${path}: ${response.statusCode} ${reply}`);
  return JSON.parse(reply) as Reply;
}
