import { MAX_WAIT_SECONDS } from '../../../shared/platform/http/headers';

const text = { type: 'string' };

export const HEADERS = {
  'Idempotency-Key': {
    description: 'The same key with the same request is applied once. Up to 255 characters.',
    schema: text,
  },
  Prefer: {
    description: `\`wait=N\` answers as soon as the work is done, or after N seconds (${MAX_WAIT_SECONDS} at most).`,
    schema: text,
    example: 'wait=5',
  },
  'Keylane-Run-At': {
    description: 'The job joins its line at this time: RFC 3339, with an offset.',
    schema: text,
  },
  'Keylane-Expires-At': {
    description: 'A job that is still undecided at this time is rejected with `job_expired`.',
    schema: text,
  },
};

const LINGER =
  'With `wait=N, linger=S`, the answer comes at most S seconds after the first entry has its own.';

export function headerParameter(name: string, route: string): object {
  if (name !== 'Prefer' || route !== 'POST /v1/jobs') {
    return { $ref: `#/components/parameters/${name}` };
  }
  const { Prefer } = HEADERS;
  return { name, in: 'header', ...Prefer, description: `${Prefer.description} ${LINGER}` };
}

export const REPEAT_REPLY_HEADER = {
  'Keylane-Repeat': {
    description:
      '`true` if this is the answer to an earlier request that was the same. Nothing was applied again.',
    schema: { type: 'boolean' },
  },
};

export const JOB_REPLY_HEADERS = {
  Location: { description: 'Where to poll.', required: true, schema: text },
  ...REPEAT_REPLY_HEADER,
};
