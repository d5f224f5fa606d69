import type { z } from 'zod';
import type { problemView } from '../../../../../shared/platform/input/problem';
import type { SessionView } from '../../../console/session';
import { setClockBy } from './clock';
import { Store } from './store';

/** Above the 5 s within which the API answers or gives up. */
const TIMEOUT_MS = 8000;

type Problem = z.output<typeof problemView>;

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** The API's refusal, or with no status, the lack of an answer. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status?: number,
    readonly field?: string,
  ) {
    super(message);
  }
}

/** Null while nobody is signed in. `ended` once the API has refused it. */
export const session = new Store<(SessionView & { ended?: true }) | null>(null);

/** Whether the API runs this built-in feature, and so has its routes. */
export function hasFeature(name: string): boolean {
  return session.value?.features.includes(name) ?? false;
}

/** A tag for paths: each value becomes one segment. A URL drops "." and "..", and the API trims. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  const segments = values.map((value) => encodeURIComponent(value.replace(/^\.{0,2}$/, '$& ')));
  return String.raw(parts, ...segments);
}

/** Adds the fields that are not empty. */
export function withQuery(route: string, fields: Record<string, string | undefined>): string {
  const given = Object.entries(fields).filter((field): field is [string, string] => !!field[1]);
  if (given.length === 0) return route;
  return `${route}${route.includes('?') ? '&' : '?'}${new URLSearchParams(given)}`;
}

export async function call<Body>(
  method: Method,
  route: string,
  sent?: object,
  headers: Record<string, string> = {},
): Promise<{ body: Body; headers: Headers }> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const sentIn = session.value;
  let response: Response;
  let body: unknown;
  try {
    response = await fetch(`v1/${route}`, {
      method,
      headers: { 'Keylane-Console': '1', 'Content-Type': 'application/json', ...headers },
      body: JSON.stringify(sent),
      signal,
    });
    setClockBy(response);
    if (response.headers.get('Content-Type')?.includes('json')) body = await response.json();
  } catch {
    throw new ApiError(signal.aborted ? 'The API did not answer.' : 'The API cannot be reached.');
  }
  const { ok, status } = response;
  if (ok && (body !== undefined || status === 204)) {
    return { body: body as Body, headers: response.headers };
  }
  // Such as a proxy's own sign-in page.
  if (ok) throw new ApiError('Something other than the API answered.');
  if (status === 401 && sentIn) {
    // A late refusal must not end the session that came after.
    if (session.value === sentIn && !sentIn.ended) session.set({ ...sentIn, ended: true });
    throw new ApiError('The session had ended.', status);
  }
  const { detail = `The API answered ${status}.`, field } = (body ?? {}) as Partial<Problem>;
  throw new ApiError(detail, status, field);
}

export async function get<Body>(route: string): Promise<Body> {
  return (await call<Body>('GET', route)).body;
}

export async function post<Body>(route: string, sent: object = {}): Promise<Body> {
  return (await call<Body>('POST', route, sent)).body;
}
