import type { Request } from 'express';
import { bodySizeOf } from '../../platform/http/json-reader';
import type { Connected } from '../intake/waiters';

/** The heap that a waiting request holds, as measured. Its input is held as sent, as cleaned and as queued. */
const HELD_BYTES = { perConnection: 9000, perJob: 2500, perBodyByte: 3, perBodyValue: 100 };

/** The caller of a request that may wait for this many jobs. */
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
