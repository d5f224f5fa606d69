import { setTimeout as sleep } from 'node:timers/promises';
import type { Plan, Tally } from './plan';
import { bodyMaker, percentile } from './plan';

const SLICE_MS = 200;

/** Sends one request and gives the status of its job. */
export type Send = (type: 'purchase' | 'checkout', body: object) => Promise<string>;

/** Runs the plan. Every client is connected before the clock starts. */
export async function drive(plan: Plan, connect: () => Promise<Send>): Promise<Tally> {
  const { crowds, seconds = Infinity, requests = Infinity } = plan;
  const senders = await Promise.all(
    crowds.map(({ clients }) => Promise.all(Array.from({ length: clients }, connect))),
  );
  const bodies = crowds.map(bodyMaker);
  const answers: Tally['answers'] = {};
  const waits = crowds.map((): number[] => []);
  const slices: number[][] = [];
  const start = performance.now();
  let sent = 0;

  async function client(index: number, send: Send): Promise<void> {
    const { lines = 1, restMs } = crowds[index];
    while (sent < requests) {
      const sentAt = performance.now();
      if (sentAt - start > seconds * 1000) return;
      let status: string;
      try {
        status = await send(lines > 1 ? 'checkout' : 'purchase', bodies[index]((sent += 1)));
      } catch (error) {
        // The run is void anyway, and a client that went on would only spin.
        answers[String(error)] = (answers[String(error)] ?? 0) + 1;
        return;
      }
      const now = performance.now();
      answers[status] = (answers[status] ?? 0) + 1;
      waits[index].push(now - sentAt);
      if (index === 0) (slices[Math.floor((now - start) / SLICE_MS)] ??= []).push(now - sentAt);
      if (restMs) await sleep(restMs);
    }
  }

  await Promise.all(senders.flatMap((all, index) => all.map((send) => client(index, send))));
  return {
    seconds: (performance.now() - start) / 1000,
    answers,
    timings: waits.map((all) => ({ p50: percentile(all, 0.5), p99: percentile(all, 0.99) })),
    timeline: slices.flatMap((all, at) => [[((at + 1) * SLICE_MS) / 1000, percentile(all, 0.99)]]),
  };
}
