import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { SMTPServer } from 'smtp-server';
import { freePort } from '../../../dist/services/cli/local/ports';
import type { Run } from '../report/results';
import { LOOPBACK, post } from '../rig/control';
import type { Rig } from '../rig/rig';
import type { Stand } from '../rig/stand';
import { depthOf, runBacklog } from './backlog';

const MAIL_LIMIT_MS = 30_000;
/** The line starts this much longer, so that it is still long enough while codes are asked for. */
const HEAD_START = 1.3;

/** Emits each recipient's address when a message for it has come in whole. */
const arrivals = new EventEmitter();
let mailbox: Promise<string> | undefined;

async function openMailbox(rig: Rig): Promise<string> {
  const server = new SMTPServer({
    authOptional: true,
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 1,
    onData(stream, { envelope }, done) {
      stream.resume().on('end', () => {
        for (const { address } of envelope.rcptTo) arrivals.emit(address);
        done();
      });
    },
  });
  // Keylane drops its connections when it is frozen or stopped.
  server.on('error', () => undefined);
  const port = await freePort();
  await once(server.listen(port, LOOPBACK), 'listening');
  rig.adopt({ stop: () => new Promise((resolve) => server.close(resolve)) });
  return `smtp://${LOOPBACK}:${port}`;
}

async function timeCode({ apis, apiKey }: Stand): Promise<number> {
  const to = `${randomUUID()}@example.com`;
  const start = performance.now();
  await Promise.all([
    once(arrivals, to, { signal: AbortSignal.timeout(MAIL_LIMIT_MS) }),
    post(
      apis[0].port,
      '/v1/verifications',
      { channel: 'email', to },
      { Authorization: `Bearer ${apiKey}` },
    ),
  ]);
  return performance.now() - start;
}

/** Asks for one code after another for as long as `queued` purchases or more are in line. */
export async function runCodes(rig: Rig, queued: number, checkout?: string): Promise<Run> {
  const smtpUrl = await (mailbox ??= openMailbox(rig));
  const stand = await rig.wake({ contender: 'keylane', intake: true, smtpUrl, checkout });
  return runBacklog(rig, stand, Math.round(queued * HEAD_START), async () => {
    const times: number[] = [];
    while ((await depthOf(rig, stand)) >= queued) times.push(await timeCode(stand));
    if (times.length === 0) throw new Error('The line drained before a code was asked for');
    return { codes: times.length, slowestCodeMs: Math.max(...times) };
  });
}
