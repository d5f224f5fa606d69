import { Agent, request } from 'node:http';
import { json } from 'node:stream/consumers';
import type { FinalJob, JobView } from '../../../shared/engine/jobs/job';

/** This stays within the 256 open files that a shell on macOS allows. */
export const CONNECTIONS = 200;

export interface Answer {
  job: FinalJob;
  latencyMs: number;
}

/** Calls the API with node:http, since fetch would cost more than the API that it measures. */
export class Shop {
  private readonly agent = new Agent({ keepAlive: true });

  constructor(
    private readonly url: string,
    private readonly key: string,
  ) {}

  async run(path: string, input: object): Promise<Answer> {
    const sentAt = performance.now();
    let job = await this.send('POST', path, JSON.stringify(input));
    while (job.status === 'queued') job = await this.send('GET', `/v1/jobs/${job.id}`);
    return { job, latencyMs: performance.now() - sentAt };
  }

  stop(): Promise<void> {
    return Promise.resolve(this.agent.destroy());
  }

  private send(method: string, path: string, body?: string): Promise<JobView> {
    const headers = {
      Authorization: `Bearer ${this.key}`,
      'Content-Type': 'application/json',
      Prefer: 'wait=30',
    };
    return new Promise((resolve, reject) => {
      request(this.url + path, { method, headers, agent: this.agent }, (response) => {
        json(response).then((reply) => {
          if (Number(response.statusCode) < 300) resolve(reply as JobView);
          else reject(new Error(`${method} ${path} was answered ${JSON.stringify(reply)}`));
        }, reject);
      })
        .on('error', reject)
        .end(body);
    });
  }
}

/** Every buyer asks for one unit and waits for the outcome. Answers are in the buyers' order. */
export async function rush(
  shop: Shop,
  { sku, buyers }: { sku: string; buyers: number },
  onAnswer: (answered: number) => void,
): Promise<Answer[]> {
  const answers: Answer[] = [];
  let [next, answered] = [0, 0];
  const serve = async (): Promise<void> => {
    while (next < buyers) {
      const buyer = next++;
      answers[buyer] = await shop.run('/v1/purchases', { sku, userId: buyerName(buyer) });
      onAnswer(++answered);
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, serve));
  return answers;
}

export function buyerName(index: number): string {
  return `buyer-${index + 1}`;
}
