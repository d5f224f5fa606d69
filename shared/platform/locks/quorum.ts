import type { Attempt, LockServer } from './lock-server';

export interface LockRefusal {
  granted: false;
  freeInMs: number;
  /** Some servers granted it, but too few. */
  split: boolean;
  error?: unknown;
}

export type LockAnswer = { granted: true; token: number } | LockRefusal;

interface Tally<Answer> {
  won: boolean;
  answers: Answer[];
  errors: unknown[];
}

/**
 * The Redlock rule: a request succeeds once more than half of the servers agree. It also works with
 * a single server.
 */
export class Quorum {
  private readonly majority: number;

  constructor(readonly servers: LockServer[]) {
    this.majority = Math.floor(servers.length / 2) + 1;
  }

  async untilConnected(): Promise<void> {
    await this.poll(
      (server) => server.untilConnected(),
      () => true,
    );
  }

  async acquire(keys: string[], holder: string, leaseMs: number): Promise<LockAnswer> {
    const { won, answers, errors } = await this.poll<Attempt>(
      (server) => server.acquire(keys, holder, leaseMs),
      (attempt) => attempt.granted,
    );
    const tokens = answers.flatMap((attempt) => (attempt.granted ? [attempt.token] : []));
    const token = Math.max(...tokens);
    // The renewal writes the token to a majority. Any two majorities share a server, so the next
    // holder gets a higher token.
    if (won && (this.servers.length === 1 || (await this.renew(keys, holder, leaseMs, token)))) {
      return { granted: true, token };
    }
    const split = tokens.length > 0;
    if (split || errors.length > 0 || this.servers.length > 1) await this.release(keys, holder);
    const waits = answers.flatMap((attempt) => (attempt.granted ? [] : [attempt.freeInMs]));
    const error = waits.length === 0 ? errors[0] : undefined;
    return { granted: false, freeInMs: Math.min(...waits), split, error };
  }

  /** Gives whether the lease was renewed, or undefined if too few servers answered to tell. */
  async renew(
    keys: string[],
    holder: string,
    leaseMs: number,
    token: number,
  ): Promise<boolean | undefined> {
    const { won, answers } = await this.poll(
      (server) => server.renew(keys, holder, leaseMs, token),
      Boolean,
    );
    const refusals = answers.filter((renewed) => !renewed).length;
    return won || (refusals > this.servers.length - this.majority ? false : undefined);
  }

  async release(keys: string[], holder: string): Promise<boolean> {
    return (await this.poll((server) => server.release(keys, holder), Boolean)).won;
  }

  /** Asks every server, and answers as soon as the rest can no longer change the result. */
  private poll<Answer>(
    ask: (server: LockServer) => Promise<Answer>,
    agrees: (answer: Answer) => boolean,
  ): Promise<Tally<Answer>> {
    return new Promise((resolve) => {
      const answers: Answer[] = [];
      const errors: unknown[] = [];
      const count = (): void => {
        const votes = answers.filter(agrees).length;
        const open = this.servers.length - answers.length - errors.length;
        const won = votes >= this.majority;
        if (won || votes + open < this.majority) {
          resolve({ won, answers: [...answers], errors: [...errors] });
        }
      };
      for (const server of this.servers) {
        void ask(server)
          .then(
            (answer) => answers.push(answer),
            (error) => errors.push(error),
          )
          .then(count);
      }
    });
  }
}
