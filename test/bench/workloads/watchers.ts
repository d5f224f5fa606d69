import type { Socket } from 'node:net';
import { connect } from 'node:net';
import { createClient } from '../../../dist/client';
import { pause } from '../../../dist/shared/platform/pacing/waits';
import { LOOPBACK } from '../rig/control';
import type { Race } from './race';

/** They stand before the watchers and leave one by one, so that every watcher's place keeps changing. */
const LEAVERS = 2000;
const LEAVE_EVERY_MS = 100;
const AT_ONCE = 200;
const RETRY_MS = 1000;

/** Resolves once the stream has sent its first message, or with nothing if the API refused it. */
function openStream(link: string, onMessage: () => void): Promise<Socket | undefined> {
  const { port, pathname } = new URL(link);
  const socket = connect(Number(port), LOOPBACK);
  socket.write(
    `GET ${pathname} HTTP/1.1\r\nHost: ${LOOPBACK}\r\nAccept: text/event-stream\r\n\r\n`,
  );
  return new Promise((resolve, reject) => {
    socket.on('error', reject).once('data', (first) => {
      if (!first.includes('HTTP/1.1 200')) return void resolve(void socket.destroy());
      resolve(socket.on('data', (chunk) => chunk.includes('"position"') && onMessage()));
    });
  });
}

/** Puts `watchers` people on the list of a sold-out item, each with an open stream of their place. */
export function watchList(watchers: number): Race['prepare'] {
  return async (_rig, stand) => {
    const [sku] = (await stand.shelf(1, { units: 0 })).skus;
    const url = `http://${LOOPBACK}:${stand.apis[0].port}`;
    const client = createClient({ url, apiKey: stand.apiKey });
    const sockets: Socket[] = [];
    let messages = 0;

    async function arrive(userId: number): Promise<void> {
      await client.waitlist.join({ sku, userId, holdSeconds: 600 });
      if (userId < LEAVERS) return;
      const link = await client.watches.create({ sku, userId });
      let socket;
      while (!(socket = await openStream(link.url, () => (messages += 1)))) await pause(RETRY_MS);
      sockets.push(socket);
    }
    for (let first = 0; first < LEAVERS + watchers; first += AT_ONCE) {
      const length = Math.min(AT_ONCE, LEAVERS + watchers - first);
      await Promise.all(Array.from({ length }, (_, index) => arrive(first + index)));
    }

    const startedAt = performance.now();
    let isOver = false;
    const leaving = (async () => {
      for (let userId = 0; !isOver && userId < LEAVERS; userId += 1) {
        await Promise.all([client.waitlist.leave({ sku, userId }), pause(LEAVE_EVERY_MS)]);
      }
    })();
    return async () => {
      const updateEveryMs = (watchers * (performance.now() - startedAt)) / messages;
      const lost = sockets.filter(({ destroyed }) => destroyed).length;
      isOver = true;
      await leaving;
      for (const socket of sockets) socket.destroy();
      await stand.db.query(
        'truncate keylane.waitlist_entries, keylane.waitlist_buckets, keylane.waitlist_exits',
      );
      if (lost > 0) throw new Error(`${lost} streams were closed`);
      if (watchers > 0 && messages === 0) throw new Error('No watcher was told of their new place');
      return watchers > 0 ? { updateEveryMs } : {};
    };
  };
}
