import type { Request } from 'express';
import { bodySizeOf } from '../../platform/http/body-size';
import type { Connected } from '../intake/waiters';

/**
 * Measured estimates of the heap that a waiting request uses. Each byte of the body counts three times,
 * because the input is kept as it was sent, as the schema cleaned it, and as it was queued.
 */
const HELD_BYTES = { perConnection: 9000, perJob: 2500, perBodyByte: 3, perBodyValue: 100 };

/** The caller of an HTTP request. */
export class HttpCaller implements Connected {
  readonly bytesPerWait: number;

  /** `jobs` is how many jobs the request may wait for. */
  constructor(
    private readonly request: Request,
    jobs = 1,
  ) {
    const { perConnection, perJob, perBodyByte, perBodyValue } = HELD_BYTES;
    const { bytes, values } = bodySizeOf(request);
    const shared = perConnection + bytes * perBodyByte + values * perBodyValue;
    this.bytesPerWait = perJob + Math.ceil(shared / jobs);
    // Each wait adds a listener, and Node.js would warn of a leak from the eleventh.
    if (jobs > 1) request.res?.setMaxListeners(0);
  }

  isGone(): boolean {
    return this.request.socket.destroyed;
  }

  onGone(end: () => void): void {
    if (this.isGone()) end();
    else this.request.res?.on('close', end);
  }
}
