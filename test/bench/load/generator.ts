// The load generator's process. It shares the cores with what it measures, so it speaks only as
// much HTTP as these servers do, on raw sockets.
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { connect } from 'node:net';
import { pause } from '../../../shared/platform/pacing/waits';
import { LOOPBACK, post, serveControl } from '../rig/control';
import type { Send } from './drive';
import { drive, senderOf } from './drive';
import type { Plan } from './plan';
import { pathOf, requestMaker } from './plan';

export interface HttpPlan extends Plan {
  /** Clients are dealt out among these. */
  ports: number[];
  apiKey: string;
  /** Takes the 202 instead of waiting for the final answer. */
  noWait?: boolean;
  /** Calls through the typed client of the `checkout`, or else of this one. */
  typedClient?: boolean;
  checkout?: string;
}

const readBuffer = Buffer.allocUnsafe(64 * 1024);

async function openClient(port: number, headers: string, sockets: Socket[]): Promise<Send> {
  let caller: { resolve(status: string): void; reject(error: Error): void } | undefined;
  let text = '';
  const callback = (bytes: number): boolean => {
    text += readBuffer.toString('latin1', 0, bytes);
    const bodyAt = text.indexOf('\r\n\r\n') + 4;
    const length = Number(/content-length: (\d+)/i.exec(text)?.[1]);
    if (bodyAt < 4 || !(text.length >= bodyAt + length)) return true;
    const status = (/"reason":"(\w+)"/.exec(text) ?? /"status":"(\w+)"/.exec(text))?.[1];
    if (status) caller?.resolve(status);
    else caller?.reject(new Error(text.slice(bodyAt)));
    text = '';
    return true;
  };
  const onread = { buffer: readBuffer, callback };
  const socket = connect({ host: LOOPBACK, port, noDelay: true, onread });
  sockets.push(socket);
  socket.on('error', (error) => caller?.reject(error));
  socket.on('close', () => caller?.reject(new Error('Connection closed')));
  await once(socket, 'connect');
  return (request) =>
    new Promise((resolve, reject) => {
      caller = { resolve, reject };
      const json = JSON.stringify(request.body);
      const key = request.key ? `Idempotency-Key: ${request.key}\r\n` : '';
      const head = `POST ${pathOf(request)} HTTP/1.1\r\n${headers}${key}`;
      socket.write(`${head}Content-Length: ${json.length}\r\n\r\n${json}`, 'latin1');
    });
}

function openTypedClient({ ports, apiKey, checkout = '../../..' }: HttpPlan): Send {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { createClient } = require(`${checkout}/dist/client`);
  const client = createClient({ url: `http://${LOOPBACK}:${ports[0]}`, apiKey });
  return senderOf(({ body, key }) => client.purchase(body, { idempotencyKey: key }));
}

const JOBS_IN_A_LIST = 1000;

void serveControl({
  /** Sends lists of purchases without waiting for their outcomes. Gives how many were accepted. */
  async flood({ ports, apiKey, crowds: [crowd], seconds }: HttpPlan) {
    const next = requestMaker(crowd);
    const start = performance.now();
    const endAt = start + Number(seconds) * 1000;
    let [sent, accepted] = [0, 0];
    const client = async () => {
      for (;;) {
        const dueAt = Math.max(
          start + (sent * 1000) / (crowd.perSecond ?? Infinity),
          performance.now(),
        );
        if (dueAt >= endAt) return;
        sent += JOBS_IN_A_LIST;
        await pause(dueAt - performance.now());
        const jobs = Array.from({ length: JOBS_IN_A_LIST }, next).map(({ type, body, key }) => ({
          type,
          input: body,
          idempotencyKey: key,
        }));
        const { data } = await post<{ data: { id?: string }[] }>(
          ports[0],
          '/v1/jobs',
          { jobs },
          { Authorization: `Bearer ${apiKey}` },
        );
        accepted += data.filter(({ id }) => id).length;
      }
    };
    await Promise.all(Array.from({ length: crowd.clients }, client));
    return { accepted };
  },

  async drive(plan: HttpPlan) {
    if (plan.typedClient) {
      const send = openTypedClient(plan);
      return drive(plan, async () => send);
    }
    const { ports, apiKey, noWait } = plan;
    const headers = [
      `Host: ${LOOPBACK}\r\nAuthorization: Bearer ${apiKey}\r\nContent-Type: application/json\r\n`,
      noWait ? '' : 'Prefer: wait=30\r\n',
    ].join('');
    const sockets: Socket[] = [];
    try {
      return await drive(plan, () =>
        openClient(ports[sockets.length % ports.length], headers, sockets),
      );
    } finally {
      for (const socket of sockets) socket.destroy();
    }
  },
});
