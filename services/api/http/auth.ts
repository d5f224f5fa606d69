import { hash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { Problem } from '../../../shared/input/problem';
import type { Settings } from '../../../shared/settings/settings';
import { SetupError } from '../../../shared/settings/variables';

export type Role = 'caller' | 'admin';

/** Throws 401 or 403 unless the request's key has the role. */
export type Authorize = (request: IncomingMessage, needed: Role) => void;

export function authorizer(keys: Pick<Settings, 'apiKeys' | 'adminKeys'>): Authorize {
  const { apiKeys, adminKeys } = keys;
  if (apiKeys.length + adminKeys.length === 0) {
    throw new SetupError('KEYLANE_API_KEYS or KEYLANE_ADMIN_KEYS is required');
  }
  if (apiKeys.some((key) => adminKeys.includes(key))) {
    throw new SetupError('KEYLANE_API_KEYS and KEYLANE_ADMIN_KEYS must not share a key');
  }
  // Looked up by digest, so the time taken tells nothing of a key.
  const roles = new Map<string, Role>([
    ...apiKeys.map((key) => [hash('sha256', key), 'caller'] as const),
    ...adminKeys.map((key) => [hash('sha256', key), 'admin'] as const),
  ]);
  return (request, needed) => {
    const key = /^bearer\s+(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    const role = key && roles.get(hash('sha256', key));
    if (!role)
      throw new Problem(401, 'unauthorized', 'Send a valid "Authorization: Bearer <key>".');
    if (needed === 'admin' && role !== 'admin') {
      throw new Problem(403, 'forbidden', 'This route needs an admin key.');
    }
  };
}
