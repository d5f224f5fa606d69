import type { World } from '../world/world';

interface Waiter {
  transaction: Transaction;
  names: string[];
  answer(isGranted: boolean): void;
}

/** An open transaction, of a worker or of another program. */
export class Transaction {
  /** It has committed or rolled back, or its connection was ended. */
  isOver = false;
  /** What it can be found and ended by: its process, its lanes or its claim. */
  readonly labels: string[] = [];
  readonly locks: string[] = [];
}

/** PostgreSQL's open transactions, and their locks on keys and rows. Locks are granted in turn. */
export class Locks {
  private readonly open = new Set<Transaction>();
  private readonly held = new Set<string>();
  private waiters: Waiter[] = [];

  constructor(private readonly world: World) {}

  begin(transaction: Transaction, labels: string[]): void {
    transaction.labels.push(...labels);
    this.open.add(transaction);
  }

  /** Takes all of them at once. False if the time runs out, or if the transaction is ended first. */
  take(transaction: Transaction, names: string[], waitMs: number): boolean | Promise<boolean> {
    if (transaction.isOver) return false;
    if (this.tryTake(transaction, names)) return true;
    return new Promise((resolve) => {
      const answer = (isGranted: boolean): void => {
        cancel();
        this.waiters = this.waiters.filter((waiter) => waiter.answer !== answer);
        resolve(isGranted);
      };
      const cancel = this.world.after(waitMs, () => answer(false));
      this.waiters.push({ transaction, names, answer });
    });
  }

  end(transaction: Transaction): void {
    transaction.isOver = true;
    if (!this.open.delete(transaction)) return;
    for (const name of transaction.locks) this.held.delete(name);
    for (const waiter of this.waiters) {
      if (waiter.transaction.isOver) waiter.answer(false);
      else if (this.tryTake(waiter.transaction, waiter.names)) waiter.answer(true);
    }
  }

  endLabelled(label: string): void {
    for (const each of [...this.open]) if (each.labels.includes(label)) this.end(each);
  }

  private tryTake(transaction: Transaction, names: string[]): boolean {
    if (names.some((name) => this.held.has(name))) return false;
    for (const name of names) this.held.add(name);
    transaction.locks.push(...names);
    return true;
  }
}
