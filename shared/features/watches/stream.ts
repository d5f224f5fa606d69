import type { ServerResponse } from 'node:http';
import type { WatchView } from './schemas';
import { isFinal } from './schemas';
import type { OpenedWatch } from './tokens';

/** Proxies close a connection that has been silent for 30 or 60 s. */
const KEEP_ALIVE_MS = 20_000;
/** Random for each stream, so that those of a stopping API do not all reconnect together. */
const RECONNECT_MS = { least: 1000, spread: 4000 };

/** The id of a job's last message. An EventSource sends it back when it reconnects. */
export const FINAL_ID = 'final';

export const STREAM_HEADERS = {
  'Content-Type': 'text/event-stream; charset=utf-8',
  // These two keep proxies and compression from holding messages back.
  'Cache-Control': 'no-store, no-transform',
  'X-Accel-Buffering': 'no',
};

/** One browser's open connection, in the format of server-sent events. */
export class Stream {
  /** As last sent. */
  position = 0;
  private sent?: string;
  private wroteAt = 0;

  constructor(
    readonly watch: OpenedWatch,
    private readonly response: ServerResponse,
  ) {}

  /** Sends the view if it has changed. Without a view, it only keeps the connection open. */
  update(view?: WatchView): void {
    if (Date.now() >= this.watch.expiresAt) return this.end();
    const json = view && JSON.stringify(view);
    if (!view || json === this.sent) {
      if (performance.now() - this.wroteAt > KEEP_ALIVE_MS) this.write(':\n\n');
      return;
    }
    const reconnectMs = RECONNECT_MS.least + Math.round(Math.random() * RECONNECT_MS.spread);
    const retry = this.sent === undefined ? `retry: ${reconnectMs}\n` : '';
    const id = isFinal(view) ? `id: ${FINAL_ID}\n` : '';
    this.write(`${retry}${id}data: ${json}\n\n`);
    this.sent = json;
    this.position = view.position ?? 0;
    if (isFinal(view)) this.end();
  }

  end(): void {
    this.response.end();
  }

  private write(text: string): void {
    if (this.response.writableEnded) return;
    this.wroteAt = performance.now();
    // A browser that has stopped reading must not make this process buffer without end.
    if (!this.response.write(text)) this.response.destroy();
  }
}
