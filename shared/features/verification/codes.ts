import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  hkdfSync,
  randomBytes,
  randomInt,
  timingSafeEqual,
} from 'node:crypto';
import type { Channel, Recipient } from './recipient';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/**
 * A code in the only form that is queued or stored. A worker can check a typed code against it
 * without knowing the secret.
 */
export interface SealedCode {
  secretId: string;
  /** Encrypted, for the worker that delivers it. */
  sealed: string;
  digest: string;
}

export interface CodeScope extends Recipient {
  purpose: string;
}

/** All that is done with KEYLANE_SECRET. */
export class CodeKeys {
  readonly secretId: string;
  private readonly sealing: Buffer;
  private readonly hashing: Buffer;
  private readonly requesters: Buffer;

  constructor(secret: string) {
    const derive = (use: string, bytes: number): Buffer =>
      Buffer.from(hkdfSync('sha256', secret, '', `keylane code ${use}`, bytes));
    this.secretId = derive('id', 4).toString('hex');
    this.sealing = derive('sealing', 32);
    this.hashing = derive('hashing', 32);
    this.requesters = derive('requesters', 32);
  }

  draw(scope: CodeScope, digits: number): SealedCode {
    const code = String(randomInt(10 ** digits)).padStart(digits, '0');
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.sealing, nonce);
    const parts = [nonce, cipher.update(code), cipher.final(), cipher.getAuthTag()];
    const sealed = Buffer.concat(parts).toString('base64url');
    return { secretId: this.secretId, sealed, digest: this.digest(scope, code) };
  }

  unseal(sealed: string): string {
    const bytes = Buffer.from(sealed, 'base64url');
    const decipher = createDecipheriv(CIPHER, this.sealing, bytes.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    const code = decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES));
    return Buffer.concat([code, decipher.final()]).toString();
  }

  /**
   * The digest includes the recipient and the purpose. So the same code has another digest for
   * each, and one known digest reveals no other code.
   */
  digest({ channel, to, purpose }: CodeScope, code: string): string {
    const content = JSON.stringify([channel, to, purpose, code]);
    return createHmac('sha256', this.hashing).update(content).digest('base64url');
  }

  /**
   * The hash is keyed with the secret. With a plain hash, someone could try every IP address and
   * find the requester.
   */
  requester(text: string): string {
    return createHmac('sha256', this.requesters).update(text).digest('base64url');
  }
}

export function sameDigest(a: string, b: string): boolean {
  return timingSafeEqual(Buffer.from(a), Buffer.from(b));
}

/**
 * The name includes the id of the secret, so that a worker never gets a code that it cannot
 * decrypt.
 */
export function codeQueue(channel: Channel, { secretId }: { secretId: string }): string {
  return `${channel}-${secretId}`;
}
