import { hash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Guarded } from '../../shared/engine/endpoints/scopes';
import { isOpenToEveryKey, OWN_OPERATIONS, scopesFor } from '../../shared/engine/endpoints/scopes';
import type { NamedKey } from '../../shared/engine/stores/named-keys';
import { parseNamedKey } from '../../shared/engine/stores/named-keys';
import type { EngineSettings } from '../../shared/engine/stores/settings';
import { Problem } from '../../shared/platform/input/problem';
import { SetupError } from '../../shared/platform/settings/variables';

/** `caller` is every route that is not for admins, and `admin` every route. */
export type Role = 'caller' | 'admin';

/** Gives the name of the request's key. Throws 401 or 403 unless it opens the route or has the role. */
export type Authorize = (request: IncomingMessage, needed: Guarded | Role) => string;

type KeySettings = Pick<EngineSettings, 'apiKeys' | 'adminKeys'> &
  Partial<Pick<EngineSettings, 'namedKeys'>>;

/** Requests that a console session vouches for, each with the digest of the session's key. */
const granted = new WeakMap<IncomingMessage, string>();

export function grant(request: IncomingMessage, { key }: NamedKey): void {
  granted.set(request, hash('sha256', key));
}

export function sentKey({ headers }: IncomingMessage): string | undefined {
  return /^bearer\s+(\S+)$/i.exec(headers.authorization ?? '')?.[1];
}

/** Keys are looked up by digest, so the time taken tells nothing of them. Empty if there is none. */
function digestOfKey(request: IncomingMessage): string {
  const key = sentKey(request);
  return key ? hash('sha256', key) : (granted.get(request) ?? '');
}

/** A key without a name is called after its role and the start of its digest. */
export function keysOf({ apiKeys, adminKeys, namedKeys = [] }: KeySettings): NamedKey[] {
  const unnamed = (role: Role, key: string): NamedKey => ({
    name: `${role}-${hash('sha256', key).slice(0, 8)}`,
    scopes: [role],
    key,
  });
  return [
    ...[...new Set(apiKeys)].map((key) => unnamed('caller', key)),
    ...[...new Set(adminKeys)].map((key) => unnamed('admin', key)),
    ...[...new Set(namedKeys)].map(parseNamedKey),
  ];
}

export function adminKeysOf(settings: KeySettings): NamedKey[] {
  return keysOf(settings).filter(({ scopes }) => scopes.includes('admin'));
}

/** A misspelt scope would otherwise show only as a 403 in production. */
export function assertScopesExist(settings: KeySettings, routes: Guarded[]): void {
  // An API that was given no operations shares its settings with those that were.
  const known = new Set([...routes, OWN_OPERATIONS].flatMap(scopesFor));
  const index = settings.namedKeys?.findIndex(
    (entry) => !parseNamedKey(entry).scopes.every((scope) => known.has(scope)),
  );
  if (index === undefined || index < 0) return;
  throw new SetupError(
    `Entry ${index + 1} of KEYLANE_NAMED_KEYS has a scope that is none of: ${[...known].sort().join(', ')}`,
  );
}

export function authorizer(settings: KeySettings): Authorize {
  const keys = keysOf(settings);
  if (keys.length === 0) {
    throw new SetupError(
      'KEYLANE_API_KEYS or KEYLANE_ADMIN_KEYS is required, or KEYLANE_NAMED_KEYS',
    );
  }
  const byDigest = new Map(keys.map((each) => [hash('sha256', each.key), each]));
  if (byDigest.size < keys.length) {
    throw new SetupError(
      'KEYLANE_API_KEYS and KEYLANE_ADMIN_KEYS must not share a key, nor may KEYLANE_NAMED_KEYS repeat one',
    );
  }
  return (request, needed) => {
    const key = byDigest.get(digestOfKey(request));
    if (!key) throw new Problem(401, 'unauthorized', 'Send a valid "Authorization: Bearer <key>".');
    const { name, scopes } = key;
    const isRole = typeof needed === 'string';
    const admin = isRole ? needed === 'admin' : needed.admin;
    if (scopes.includes('admin') || (!admin && scopes.includes('caller'))) return name;
    if (!isRole && isOpenToEveryKey(needed)) return name;
    const opening = isRole ? [needed] : scopesFor(needed);
    if (opening.some((scope) => scopes.includes(scope))) return name;
    const detail = `This route needs ${admin ? 'an admin key, or ' : ''}a key with the scope ${opening[0]}.`;
    throw new Problem(403, 'forbidden', detail);
  };
}

export function isAllowed(authorize: Authorize, request: IncomingMessage, route: Guarded): boolean {
  try {
    authorize(request, route);
    return true;
  } catch (error) {
    if (error instanceof Problem) return false;
    throw error;
  }
}

/** Metrics show how a business is doing, so with no key set nobody reads them. */
export function scrapeGuard(keys: string[]): (request: IncomingMessage) => void {
  const digests = new Set(keys.map((key) => hash('sha256', key)));
  return (request) => {
    if (digests.has(digestOfKey(request))) return;
    const detail =
      'Send "Authorization: Bearer <key>" with one of the KEYLANE_METRICS_KEYS or ' +
      'KEYLANE_ADMIN_KEYS of this process.';
    throw new Problem(401, 'unauthorized', detail);
  };
}
