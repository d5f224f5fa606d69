import { Client } from 'pg';

const READ = `select sku, available, sold from keylane.stock where variant = ''`;

/** Prepared by name in SQL, so that one message can hold a BEGIN and a read. */
const PREPARATIONS = `
  prepare read_1(text) as ${READ} and sku = $1;
  prepare lock_1(text) as ${READ} and sku = $1 for no key update;
  prepare lock_many(text[]) as ${READ} and sku = any($1) order by sku for no key update`;

/** A first-come pool whose size can change while its connections stay warm. */
export class Pool {
  private readonly clients: Client[] = [];
  private readonly waiting: ((client: Client) => void)[] = [];
  private idle: Client[] = [];

  constructor(private readonly url: string) {}

  /** Only between runs. */
  async resize(size: number): Promise<void> {
    while (this.clients.length < size) {
      const client = new Client(this.url);
      await client.connect();
      await client.query(PREPARATIONS);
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
}
