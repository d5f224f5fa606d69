const REDIS_URL_FORMS =
  'redis://:password@host:6379, redis+sentinel://:password@host1,host2/name or ' +
  'redis+cluster://:password@host1,host2 (rediss for TLS)';

export interface RedisAddress {
  topology: 'single' | 'sentinel' | 'cluster';
  nodes: { host: string; port: number }[];
  tls: boolean;
  /** From the parameters that PostgreSQL's URLs have too. All but `mode` name a file. */
  ssl: { mode: string; rootCert?: string; cert?: string; key?: string };
  username?: string;
  password?: string;
  db: number;
  primaryName?: string;
  sentinelPassword?: string;
}

const FORM =
  /^redis(?<tls>s)?(?:\+(?<topology>sentinel|cluster))?:\/\/(?<login>.*@)?(?<hosts>[^/?]+)(?<rest>.*)$/i;

const SSL_PARAMETERS = ['sslmode', 'sslrootcert', 'sslcert', 'sslkey'];
const SSL_MODES = ['verify-full', 'verify-ca', 'no-verify'];

function parse(text: string): RedisAddress | undefined {
  const { tls, topology = 'single', login = '', hosts, rest } = FORM.exec(text)?.groups ?? {};
  if (!hosts) return undefined;
  const kind = topology.toLowerCase() as RedisAddress['topology'];
  const urls = hosts.split(',').map((host) => new URL(`redis://${login}${host.trim()}${rest}`));
  const { username, password, pathname, searchParams } = urls[0] as URL;
  const path = pathname.split('/').filter(Boolean);
  const primaryName = kind === 'sentinel' ? path.shift() : undefined;
  const db = Number(path.shift() ?? 0);
  if (kind === 'sentinel' && !primaryName) return undefined;
  if ((kind === 'single' && urls.length > 1) || !Number.isInteger(db) || db < 0) return undefined;
  const [mode = 'verify-full', rootCert, cert, key] = SSL_PARAMETERS.map(
    (name) => searchParams.get(name) ?? undefined,
  );
  return {
    topology: kind,
    nodes: urls.map((url) => ({
      host: url.hostname.replace(/^\[|\]$/g, ''),
      port: Number(url.port || (kind === 'sentinel' ? 26379 : 6379)),
    })),
    tls: Boolean(tls),
    ssl: { mode, rootCert: rootCert === 'system' ? undefined : rootCert, cert, key },
    username: decodeURIComponent(username) || undefined,
    password: decodeURIComponent(password) || undefined,
    db,
    primaryName,
    sentinelPassword: searchParams.get('sentinelPassword') ?? undefined,
  };
}

export function parseRedisUrl(text: string): RedisAddress | undefined {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

export function redisUrlFault(text: string): string | undefined {
  const address = parseRedisUrl(text);
  if (!address) return `must look like ${REDIS_URL_FORMS}`;
  const { topology, db, tls, ssl } = address;
  if (topology === 'cluster' && db !== 0)
    return 'must name no database, since a cluster has only 0';
  if (!tls)
    return ssl.rootCert || ssl.cert ? 'must begin with rediss to use a certificate' : undefined;
  if (!SSL_MODES.includes(ssl.mode)) return `must have an sslmode of: ${SSL_MODES.join(', ')}`;
  // Anyone can get a certificate from a public CA, so checking only the issuer needs a CA of your
  // own.
  if (ssl.mode === 'verify-ca' && !ssl.rootCert)
    return 'must have sslrootcert with sslmode=verify-ca';
  return undefined;
}
