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

/** A watch that was read from a token. It lasts only as long as the key that sealed it. */
export interface OpenedWatch extends Watch {
  key: Buffer;
}

/** A token is its watch, encrypted and signed. Nothing is stored, so a link costs the sale no write. */
export class Tokens {
  private key?: Buffer;
  private reading?: Promise<Buffer>;
  private readAt = -Infinity;
  private lastReadFailed = false;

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
  async open(token: string): Promise<OpenedWatch | undefined> {
    const bytes = Buffer.from(token, 'base64url');
    const start = NONCE_BYTES + TAG_BYTES;
    if (bytes.length <= start || bytes.toString('base64url') !== token) return undefined;
    const key = await this.currentKey();
    const cipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE_BYTES));
    cipher.setAuthTag(bytes.subarray(NONCE_BYTES, start));
    try {
      const json = Buffer.concat([cipher.update(bytes.subarray(start)), cipher.final()]);
      const { subject, expiresAt } = JSON.parse(json.toString()) as Watch;
      return { subject, expiresAt, key };
    } catch {
      return undefined;
    }
  }

  /** While PostgreSQL is down, the last key is used with no wait, so that links go on working. */
  currentKey(): Buffer | Promise<Buffer> {
    const { key } = this;
    if (key && performance.now() - this.readAt < KEY_KEPT_MS) return key;
    this.reading ??= this.refreshKey().finally(() => (this.reading = undefined));
    return key && this.lastReadFailed ? key : this.reading;
  }

  /** It fails only if no key has ever been read. */
  private async refreshKey(): Promise<Buffer> {
    try {
      this.key = await withDeadline(readKey(this.db), READ_DEADLINE_MS, 'PostgreSQL');
      this.lastReadFailed = false;
    } catch (error) {
      if (!this.key) throw error;
      this.lastReadFailed = true;
    }
    this.readAt = performance.now();
    return this.key;
  }
}

async function readKey(db: Database): Promise<Buffer> {
  const sql = `select encode(key, 'hex') as hex from keylane.watch_key`;
  const [row] = await query<{ hex: string }>(db, sql);
  if (!row) throw new Error('The table keylane.watch_key is empty');
  return Buffer.from(row.hex, 'hex');
}
