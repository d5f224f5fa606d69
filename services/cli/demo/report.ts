import type { Answer } from './sale';
import { buyerName } from './sale';

/** What PostgreSQL holds once the sale is over. */
export interface Books {
  stock: { available: number; sold: number };
  orders: { id: string; userId: string }[];
  decidedJobs: number;
}

export interface Check {
  claim: string;
  holds: boolean;
}

export const figure = (value: number): string => Math.round(value).toLocaleString('en-US');

/** Compares what the buyers were told with what was stored. */
export function checkSale(answers: Answer[], units: number, books: Books): Check[] {
  const { stock, orders, decidedJobs } = books;
  const expected = Math.min(units, answers.length);
  const buyerOf = new Map(orders.map(({ id, userId }) => [id, userId]));
  const owners = answers.flatMap(({ job }, index) =>
    job.status === 'succeeded' ? buyerOf.get(String(job.result.orderId)) === buyerName(index) : [],
  );
  const inTurn = answers.map(({ job }) => job).sort((a, b) => a.sequence - b.sequence);
  return [
    {
      claim: `${figure(stock.sold)} sold and ${figure(stock.available)} left of ${figure(units)}`,
      holds: stock.sold === expected && stock.available === units - expected,
    },
    {
      claim: `${figure(orders.length)} orders, one for each buyer who was told they won`,
      holds: orders.length === expected && owners.length === expected && owners.every(Boolean),
    },
    {
      claim: `${figure(decidedJobs)} outcomes, one for each buyer`,
      holds: decidedJobs === answers.length,
    },
    {
      claim: 'nobody won after anyone was refused',
      holds: inTurn.every((job, turn) => (job.status === 'succeeded') === turn < expected),
    },
  ];
}

export function describeSale(answers: Answer[], elapsedMs: number, checks: Check[]): string {
  const count = (status: string): number => answers.filter((a) => a.job.status === status).length;
  const reasons = new Set(answers.flatMap(({ job }) => ('reason' in job ? job.reason : [])));
  const latencies = answers.map(({ latencyMs }) => latencyMs).sort((a, b) => a - b);
  const at = (share: number): string =>
    `${figure(latencies[Math.ceil(share * latencies.length) - 1] ?? 0)} ms`;
  const seconds = elapsedMs / 1000;
  return `
  Winners   ${figure(count('succeeded'))}
  Refused   ${figure(count('rejected'))}${reasons.size > 0 ? ` (${[...reasons].join(', ')})` : ''}
  Failed    ${figure(count('failed'))}
  Rate      ${figure(answers.length / seconds)} final answers a second, over ${seconds.toFixed(1)} s
  Latency   median ${at(0.5)}, 99th percentile ${at(0.99)}, slowest ${at(1)}

Checked against PostgreSQL:
${checks.map(({ claim, holds }) => `  ${holds ? 'ok   ' : 'WRONG'}  ${claim}`).join('\n')}`;
}
