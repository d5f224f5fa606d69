import { Cluster } from 'ioredis';
import { connectRedis } from './connect';

/** A subscriber sends nothing by itself, so only a ping shows that its connection is dead. */
const PING_EVERY_MS = 2000;

export interface Subscription {
  close(): void;
}

/**
 * Listens on a connection of its own. Messages sent while it is down are lost, so `onGap` is
 * called each time listening begins.
 */
export function subscribe(
  url: string,
  channel: string,
  onMessage: (message: string) => void,
  onGap: () => void,
): Subscription {
  const client = connectRedis(url);
  const hear = (_channel: string, message: string): void => onMessage(message);
  let listening = false;
  const listen = (): void => {
    // Any node of a cluster hears every message. ioredis's own subscriber for a cluster would
    // reconnect with no rest for as long as all nodes are down.
    const node = client instanceof Cluster ? client.nodes()[0] : client;
    if (!node || client.status !== 'ready') return;
    node.off('message', hear).on('message', hear);
    node.subscribe(channel).then(
      () => {
        if (!listening) onGap();
        listening = true;
      },
      () => (listening = false),
    );
  };
  client.on('ready', listen);
  client.on('close', () => (listening = false));
  client.on('-node', () => {
    listening = false;
    listen();
  });
  // Subscribing again is harmless, and serves as the ping.
  const timer = setInterval(listen, PING_EVERY_MS);
  return {
    close: () => {
      clearInterval(timer);
      client.disconnect();
    },
  };
}
