import { createHmac, randomUUID, timingSafeEqual } from 'node:crypto';
import type { Request, RequestHandler } from 'express';
import { Router } from 'express';
import type { NamedKey } from '../../../shared/engine/stores/named-keys';
import { sendJson } from '../../../shared/platform/http/replies';
import { noteSession } from '../../../shared/platform/http/rights';
import { adminKeysOf, authorizer, grant, sentKey } from '../auth';
import type { ApiContext } from '../context';
import { endSession, hasEnded } from './ended-sessions';

export const SESSION_SECONDS = 12 * 3600;

/** No form or link can send a header of its own choice, and no other site's script may. */
const HEADER = 'keylane-console';
const COOKIE = /(?:^|;\s*)keylane_session=([\da-f-]{36})\.(\d{13})\.([\w-]{43})(?=;|$)/g;

interface Session {
  id: string;
  expiresAt: number;
  key: NamedKey;
}

export interface SessionView {
  /** The name of the key that it was opened with. */
  name: string;
  /** The built-in features that this API runs. The console has screens only for these. */
  features: string[];
}

/** The key signs its own sessions, so every API process knows them, until the key is removed. */
function signatureOf({ id, expiresAt, key }: Session, deployment: string): string {
  const signed = `console session ${deployment} ${id} ${expiresAt}`;
  return createHmac('sha256', key.key).update(signed).digest('base64url');
}

/** With no Path, a browser keeps it for the folder of this route, wherever that is mounted. */
function cookieOf(request: Request, value: string, seconds: number): Record<string, string> {
  // The browser's own origin tells of HTTPS even behind a proxy that ends it.
  const secure = request.get('origin')?.startsWith('https:') ? '; Secure' : '';
  const attributes = `Max-Age=${seconds}; HttpOnly; SameSite=Strict${secure}`;
  return { 'Set-Cookie': `keylane_session=${value}; ${attributes}` };
}

function isFromConsole({ headers }: Request): boolean {
  return HEADER in headers && (headers['sec-fetch-site'] ?? 'same-origin') === 'same-origin';
}

/** Serves /v1/session, and lets a request of the console act with its session's key. */
export function consoleSessions(api: ApiContext): RequestHandler {
  const { settings } = api;
  const features = api.features.map(({ name }) => name);
  const authorize = authorizer(settings);
  const keys = adminKeysOf(settings);

  const sessionOf = (request: Request): Session | undefined => {
    for (const [, id = '', time, sent = ''] of request.get('cookie')?.matchAll(COOKIE) ?? []) {
      for (const key of keys) {
        const session = { id, expiresAt: Number(time), key };
        const signature = signatureOf(session, settings.redisPrefix);
        const genuine = timingSafeEqual(Buffer.from(signature), Buffer.from(sent));
        if (genuine && session.expiresAt > Date.now()) return session;
      }
    }
    return undefined;
  };

  const router = Router({ caseSensitive: true })
    // These two come before a session is recognised, so that only a key can open one.
    .post('/v1/session', (request, response) => {
      const name = authorize(request, 'admin');
      const key = keys.find((each) => each.key === sentKey(request)) as NamedKey;
      const session = { id: randomUUID(), expiresAt: Date.now() + SESSION_SECONDS * 1000, key };
      const value = [session.id, session.expiresAt, signatureOf(session, settings.redisPrefix)];
      const cookie = cookieOf(request, value.join('.'), SESSION_SECONDS);
      sendJson(response, 200, { name, features } satisfies SessionView, cookie);
    })
    .delete('/v1/session', async (request, response) => {
      const session = sessionOf(request);
      if (session) await endSession(api, session.id, session.expiresAt);
      response.writeHead(204, cookieOf(request, '', 0)).end();
    })
    .use(async (request, _response, next) => {
      const session = sessionOf(request);
      if (session && !(await hasEnded(api, session.id))) {
        grant(request, session.key);
        noteSession(request);
      }
      next();
    })
    .get('/v1/session', (request, response) => {
      sendJson(response, 200, {
        name: authorize(request, 'admin'),
        features,
      } satisfies SessionView);
    });

  return (request, response, next) =>
    isFromConsole(request) ? router(request, response, next) : next();
}
