import type { Abortable } from 'node:events';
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

export function tlsOptions({ nodes, ssl }: RedisAddress): ConnectionOptions & Abortable {
  const hosts = nodes.map(({ host }) => host);
  const [servername] = hosts.filter((host) => !isIP(host));
  return {
    // A TLS socket can report two errors, such as a refused certificate and then the server's alert. ioredis
    // listens only for the first, so the second would end the process. Node.js itself listens to a socket that
    // has a signal, so every socket gets a signal that never fires. That also reaches the connections that
    // ioredis and BullMQ open for themselves. A shared signal would keep every closed socket in memory.
    // faults/tls.test.ts and faults/tls-reconnects.test.ts try these assumptions.
    get signal(): AbortSignal {
      return new AbortController().signal;
    },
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
