import { Client } from 'pg';

/** A plan that was made while a table was empty must not scan it for ever. */
const SETTINGS = '-c enable_seqscan=off -c jit=off -c plan_cache_mode=force_generic_plan';

/** A first-come pool whose size can change while its connections stay warm. */
export class Pool {
  private readonly clients: Client[] = [];
  private readonly waiting: ((client: Client) => void)[] = [];
  private idle: Client[] = [];

  constructor(private readonly url: string) {}

  /** Only between runs. */
  async resize(size: number): Promise<void> {
    while (this.clients.length < size) {
      const client = new Client({ connectionString: this.url, options: SETTINGS, pipeline: true });
      await client.connect();
      this.clients.push(client);
    }
    this.idle = this.clients.slice(0, size);
  }

  async use<T>(work: (client: Client) => Promise<T>): Promise<T> {
    const client = this.idle.pop() ?? (await new Promise<Client>((go) => this.waiting.push(go)));
    try {
      return await work(client);
    } catch (error) {
      await client.query('rollback');
      throw error;
    } finally {
      const next = this.waiting.shift();
      if (next) next(client);
      else this.idle.push(client);
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.clients.map((client) => client.end()));
  }
}

/** The statements that `send` starts leave in one packet, and so cost one round trip. */
export function together<T extends unknown[]>(client: Client, send: () => [...T]) {
  const { stream } = client.connection;
  stream.cork();
  const replies = Promise.all(send());
  stream.uncork();
  return replies;
}
