const MAX_LETTERS = 200;

/** A message with its code in clear. It exists only in memory, on its way out. */
export interface Letter {
  id: string;
  channel: 'email' | 'sms';
  to: string;
  subject?: string;
  text: string;
}

/** Where `keylane dev` delivers. It is never written to a store. */
export class Mailbox {
  /** Newest first. */
  letters: (Letter & { sentAt: Date })[] = [];

  add(letter: Letter): void {
    this.letters = [{ ...letter, sentAt: new Date() }, ...this.letters.slice(0, MAX_LETTERS - 1)];
  }
}
