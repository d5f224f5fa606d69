import { Agent, request } from 'node:http';
import { until } from './until';

export const API_KEY = 'test-api-key-0123456789';
export const ADMIN_KEY = 'test-admin-key-0123456789';

/** Talks to one API over real HTTP, with the admin key unless told otherwise. */
export class Caller {
  agent = new Agent({ keepAlive: true, maxSockets: 2500 });

  constructor(public url) {}

  /** Gives `{ status, headers, body }`. A string or Buffer body is sent as it is. */
  send(method, path, body?, headers = {}) {
    const raw = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
    const all = {
      authorization: `Bearer ${ADMIN_KEY}`,
      ...(raw !== undefined && { 'content-type': 'application/json' }),
      ...headers,
    };
    const sent = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== null));
    return new Promise((resolve, reject) => {
      request(this.url + path, { method, headers: sent, agent: this.agent }, (response) => {
        response.toArray().then((chunks) => {
          const text = Buffer.concat(chunks).toString();
          const json = response.headers['content-type']?.includes('json');
          const { statusCode: status, headers } = response;
          resolve({ status, headers, body: json ? JSON.parse(text) : text });
        }, reject);
      })
        .on('error', reject)
        .end(raw);
    });
  }

  async get(path) {
    const { status, body } = await this.send('GET', path);
    if (status !== 200) throw new Error(`GET ${path}: ${status} ${JSON.stringify(body)}`);
    return body;
  }

  /** Gives the job once it is accepted. */
  async accept(path, input?, headers = {}, method = 'POST') {
    const { status, body } = await this.send(method, path, input, headers);
    if (status >= 300) throw new Error(`${method} ${path}: ${status} ${JSON.stringify(body)}`);
    return body;
  }

  /** Gives the job once it is final. */
  async run(path, input?, headers = {}, method = 'POST') {
    return this.settled(await this.accept(path, input, { prefer: 'wait=30', ...headers }, method));
  }

  settled(job) {
    if (job.status !== 'queued') return job;
    return until(async () => {
      const { status, body } = await this.send('GET', `/v1/jobs/${job.id}`, undefined, {
        prefer: 'wait=2',
      });
      return status === 200 && body.status !== 'queued' && body;
    }, 60_000);
  }

  untilReady() {
    return until(async () => (await this.send('GET', '/readyz')).status === 200);
  }

  async stop() {
    this.agent.destroy();
  }
}
