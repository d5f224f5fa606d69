import { z } from 'zod';

interface ProblemExtras {
  field?: string;
  retryAfterSeconds?: number;
  cause?: unknown;
}

/** A request that Keylane turns away before it becomes a job. Over HTTP it is problem+json. */
export class Problem extends Error {
  override readonly name = 'Problem';
  readonly field?: string;
  readonly retryAfterSeconds?: number;

  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
    extras: ProblemExtras = {},
  ) {
    super(detail, { cause: extras.cause });
    this.field = extras.field;
    this.retryAfterSeconds = extras.retryAfterSeconds;
  }
}

export function invalid(field: string, why: string): Problem {
  return new Problem(400, 'invalid', `${field}: ${why}`, { field });
}

export function notFound(what: string): Problem {
  return new Problem(404, 'not_found', `There is no such ${what}.`);
}

export function unavailable(why: string, cause?: unknown): Problem {
  return new Problem(503, 'store_unavailable', why, { retryAfterSeconds: 1, cause });
}

export const problemView = z
  .object({
    type: z.string().describe('Always `about:blank`; `code` tells problems apart.'),
    title: z.string().describe('The name of the HTTP status.'),
    status: z.int().describe('The HTTP status.'),
    code: z.string().describe('A stable word, such as `invalid` or `backlog_full`.'),
    detail: z.string().describe('What is wrong, for people to read.'),
    field: z.string().optional().describe('The field or header at fault.'),
    retryAfterSeconds: z.int().optional().describe('How long to wait before sending it again.'),
  })
  .meta({ title: 'Problem' });

export type ProblemView = z.output<typeof problemView>;
