import type { Abortable } from 'node:events';
import { setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { checkServerIdentity } from 'node:tls';
import { describeError } from '../logs/logger';
import { SetupError } from '../settings/variables';
import type { RedisAddress } from './url';

function readPem(parameter: string, file?: string): Buffer | undefined {
  try {
    return file === undefined ? undefined : readFileSync(file);
  } catch (error) {
    throw new SetupError(`Cannot read the ${parameter} of the Redis URL: ${describeError(error)}`);
  }
}

/**
 * A TLS socket can report two errors, such as a refused certificate and then the server's alert. ioredis
 * listens only for the first, so the second would end the process. Node.js itself listens to a socket that
 * has a signal, so every socket gets this signal, which never fires. That also reaches the connections that
 * ioredis and BullMQ open for themselves. faults/tls.test.ts tries this assumption.
 */
const NEVER = new AbortController().signal;
setMaxListeners(0, NEVER);

export function tlsOptions({ nodes, ssl }: RedisAddress): ConnectionOptions & Abortable {
  const hosts = nodes.map(({ host }) => host);
  const [servername] = hosts.filter((host) => !isIP(host));
  return {
    signal: NEVER,
    servername,
    ca: readPem('sslrootcert', ssl.rootCert),
    cert: readPem('sslcert', ssl.cert),
    key: readPem('sslkey', ssl.key),
    ...(ssl.mode === 'no-verify' && { rejectUnauthorized: false }),
    // Clusters and sentinels name their nodes by address, while certificates name hosts. So a
    // node passes if its certificate is for any host in the URL.
    checkServerIdentity(this: void, host, certificate) {
      if (ssl.mode === 'verify-ca') return undefined;
      const faults = [host, ...hosts].map((name) => checkServerIdentity(name, certificate));
      return faults.every(Boolean) ? faults[0] : undefined;
    },
  };
}
