import { Cluster, Redis } from 'ioredis';
import type { Logger } from '../logs/logger';
import { describeError } from '../logs/logger';
import { SetupError } from '../settings/variables';
import { certificateAdvice } from '../tls/advice';
import { tlsOptions } from './tls';
import type { RedisAddress } from './url';
import { parseRedisUrl, redisUrlFault } from './url';

export type RedisClient = Redis | Cluster;

/** A connection that owes a reply for this long is dropped and made again. */
const SILENCE_LIMIT_MS = 3000;
const CONNECT_TIMEOUT_MS = 2000;
const MAX_RECONNECT_REST_MS = 500;
/**
 * Many BullMQ queues listen on one connection. The usual 0 for "no limit" would not work, because
 * BullMQ adds to the number.
 */
const MAX_LISTENERS = 10_000;

function reconnectRest(attempt: number): number {
  return Math.min(attempt * 50, MAX_RECONNECT_REST_MS);
}

function open(url: string): RedisClient {
  const fault = redisUrlFault(url);
  if (fault) throw new SetupError(`A Redis URL ${fault}`);
  const address = parseRedisUrl(url) as RedisAddress;
  const { nodes, username, password, db } = address;
  const tls = address.tls ? tlsOptions(address) : undefined;
  const common = {
    username,
    password,
    tls,
    protocol: 2 as const,
    connectTimeout: CONNECT_TIMEOUT_MS,
    socketTimeout: SILENCE_LIMIT_MS,
    disconnectTimeout: 0,
    // A command fails with its connection. Callers know whether and when to send it again.
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
  };
  if (address.topology === 'cluster') {
    return new Cluster(nodes, {
      redisOptions: common,
      enableOfflineQueue: false,
      clusterRetryStrategy: reconnectRest,
      slotsRefreshInterval: 2000,
      maxRedirections: 6,
    });
  }
  const location =
    address.topology === 'single'
      ? nodes[0]
      : {
          sentinels: nodes,
          name: address.primaryName,
          sentinelPassword: address.sentinelPassword,
          sentinelRetryStrategy: reconnectRest,
          sentinelCommandTimeout: CONNECT_TIMEOUT_MS,
          enableTLSForSentinelMode: address.tls,
          sentinelTLS: tls,
          failoverDetector: true,
        };
  return new Redis({
    ...common,
    ...location,
    db,
    enableOfflineQueue: false,
    retryStrategy: reconnectRest,
    // These errors mean that the primary was demoted. Connecting again finds the new primary.
    reconnectOnError: (error) => /READONLY|UNBLOCKED/.test(error.message),
  });
}

const connectionFaults = new WeakMap<RedisClient, Error>();

/** Gives the error together with what to change, if its cause is in the URL. */
function explain(error: Error): Error | undefined {
  if (isSelectError(error)) {
    return new SetupError(
      `Redis refuses the database number in its URL (${error.message}). Name one that it has, such as 0.`,
    );
  }
  const advice = certificateAdvice(error, 'REDIS_URL');
  return advice ? new Error(`${describeError(error)}. ${advice}`) : undefined;
}

function isSelectError(error: Error): boolean {
  const { command } = error as { command?: { name: string } };
  return command?.name === 'select' && error.name === 'ReplyError' && !/AUTH/.test(error.message);
}

/**
 * Connects in the background, and reconnects whenever the connection is lost. While it is not
 * connected, commands fail at once.
 */
export function connectRedis(url: string, log?: Logger): RedisClient {
  const client = open(url);
  client.setMaxListeners(MAX_LISTENERS);
  const noteFault = (error: Error): void => {
    // ioredis would carry on in database 0.
    if (isSelectError(error)) client.disconnect(true);
    const known = connectionFaults.get(client);
    const fault = explain(error) ?? known ?? new Error(describeError(error));
    if (fault.message !== known?.message) {
      log?.warn({ error: fault.message }, 'Redis is unreachable');
    }
    connectionFaults.set(client, fault);
  };
  client.on('error', noteFault);
  // A cluster's own error says only that no node answered.
  client.on('node error', (error: Error) => client.status !== 'ready' && noteFault(error));
  // A cluster also hides why its first connections failed. Connecting to a node directly gives the
  // cause.
  const tryNode = (node: Redis): void => {
    if (connectionFaults.has(client)) node.connect().catch(() => undefined);
  };
  client.on('+node', tryNode).once('ready', () => client.off('+node', tryNode));
  client.on('ready', () => {
    if (connectionFaults.delete(client)) log?.info('Redis is back');
  });
  return client;
}

/** Why the client is not connected. It is a SetupError if waiting cannot help. */
export function connectionFault(client: RedisClient): Error | undefined {
  return client.status === 'ready' ? undefined : connectionFaults.get(client);
}

/**
 * Resolves once the client is connected, or after `ms`. It does not throw, since the next command
 * fails if there is still no connection.
 */
export async function untilConnected(client: RedisClient, ms = CONNECT_TIMEOUT_MS): Promise<void> {
  if (client.status === 'ready' || client.status === 'end') return;
  await new Promise<void>((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      client.off('ready', done).off('end', done);
      resolve();
    };
    const timer = setTimeout(done, ms);
    client.on('ready', done).on('end', done);
  });
}

/** Commands issued in this turn of the event loop leave in one packet, and share one disk flush. */
export function sendTogether(client: RedisClient): void {
  if (client instanceof Cluster || client.status !== 'ready') return;
  const { stream } = client;
  stream.cork();
  process.nextTick(() => stream.uncork());
}

export function primariesOf(client: RedisClient): Redis[] {
  return client instanceof Cluster ? client.nodes('master') : [client];
}
