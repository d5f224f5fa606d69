import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { withDeadline } from '../../platform/pacing/waits';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { Subject } from './schemas';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** The text is padded to a multiple of this, so that a link's length says little of a user id. */
const PADDED_CHARS = 32;
/** A restore may bring another key, and every API must come to have the same. */
const KEY_KEPT_MS = 5000;
const READ_DEADLINE_MS = 3000;

export interface Watch {
  subject: Subject;
  /** Milliseconds since 1970. */
  expiresAt: number;
}

/** A token is its watch, encrypted and signed. Nothing is stored, so a link costs the sale no write. */
export class Tokens {
  private key?: Buffer;
  private reading?: Promise<Buffer>;
  private readAt = -Infinity;

  constructor(private readonly db: Database) {}

  async seal(watch: Watch): Promise<string> {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, await this.currentKey(), nonce);
    const json = JSON.stringify(watch);
    const padded = json.padEnd(Math.ceil(json.length / PADDED_CHARS) * PADDED_CHARS);
    const sealed = [cipher.update(padded, 'utf8'), cipher.final()];
    return Buffer.concat([nonce, cipher.getAuthTag(), ...sealed]).toString('base64url');
  }

  /** Undefined unless this deployment made exactly this token. */
  async open(token: string): Promise<Watch | undefined> {
    const bytes = Buffer.from(token, 'base64url');
    const start = NONCE_BYTES + TAG_BYTES;
    if (bytes.length <= start || bytes.toString('base64url') !== token) return undefined;
    const cipher = createDecipheriv(
      CIPHER,
      await this.currentKey(),
      bytes.subarray(0, NONCE_BYTES),
    );
    cipher.setAuthTag(bytes.subarray(NONCE_BYTES, start));
    try {
      const json = Buffer.concat([cipher.update(bytes.subarray(start)), cipher.final()]);
      return JSON.parse(json.toString()) as Watch;
    } catch {
      return undefined;
    }
  }

  /** Only the first read is waited for, so links go on working while PostgreSQL is down. */
  private currentKey(): Buffer | Promise<Buffer> {
    if (this.key && performance.now() - this.readAt < KEY_KEPT_MS) return this.key;
    this.reading ??= this.readKey().finally(() => (this.reading = undefined));
    this.reading.catch(() => undefined);
    return this.key ?? this.reading;
  }

  private async readKey(): Promise<Buffer> {
    this.readAt = performance.now();
    const reading = query<{ hex: string }>(
      this.db,
      `select encode(key, 'hex') as hex from keylane.watch_key`,
    );
    const [row] = await withDeadline(reading, READ_DEADLINE_MS, 'PostgreSQL');
    if (!row) throw new Error('The table keylane.watch_key is empty');
    return (this.key = Buffer.from(row.hex, 'hex'));
  }
}
