import type { Request } from 'express';
import { bodySizeOf } from '../../platform/http/body-size';
import type { Connected } from '../intake/waiters';

/**
 * Measured estimates of the heap that a waiting request uses. Each byte of the body counts three times,
 * because the input is kept as it was sent, as the schema cleaned it, and as it was queued.
 */
const HELD_BYTES = { perConnection: 9000, perJob: 2500, perBodyByte: 3, perBodyValue: 100 };

/** Describes the caller of an HTTP request. `jobs` is how many jobs the request may wait for. */
export function callerOf(request: Request, jobs = 1): Connected {
  const { res, socket } = request;
  const { perConnection, perJob, perBodyByte, perBodyValue } = HELD_BYTES;
  const { bytes, values } = bodySizeOf(request);
  const shared = perConnection + bytes * perBodyByte + values * perBodyValue;
  const ends: (() => void)[] = [];
  return {
    bytesPerWait: perJob + Math.ceil(shared / jobs),
    isGone: () => socket.destroyed,
    onGone(end) {
      if (socket.destroyed) end();
      else if (ends.push(end) === 1) res?.once('close', () => ends.forEach((each) => each()));
    },
  };
}
