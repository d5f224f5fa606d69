import type { Request } from 'express';
import { adminNoteOf } from '../../shared/engine/endpoints/admin-call';
import type { Endpoint, Reply } from '../../shared/engine/endpoints/endpoint';
import { bodyOf } from '../../shared/platform/http/body';
import { assertStorable } from '../../shared/platform/input/parse';
import type { ApiContext } from './context';

export interface Change {
  endpoint: Pick<Endpoint, 'method' | 'path' | 'privateBody'>;
  request: Request;
  actor: string;
}

/** Lets features see an admin's change that no batch will show them. */
export function asAdminCall(
  api: ApiContext,
  { endpoint: { method, path, privateBody }, request, actor }: Change,
  answer: () => Promise<Reply>,
): Promise<Reply> {
  const input = { ...(privateBody ? {} : bodyOf(request)), ...request.params };
  assertStorable(input);
  const action = `${method.toUpperCase()} ${path}`;
  const call = { actor, action, input, note: adminNoteOf(request) };
  let wrapped = answer;
  for (const feature of api.features) {
    const inner = wrapped;
    wrapped = () => feature.aroundAdminCall?.(api, call, inner) ?? inner();
  }
  return wrapped();
}
