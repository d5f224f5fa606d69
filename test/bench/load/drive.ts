import { pause } from '../../../shared/platform/pacing/waits';
import type { Answer, Plan, Request, Tally } from './plan';
import { percentile, requestMaker } from './plan';

const SILENCE_LIMIT_MS = 40_000;

/** Sends one request and gives the reason for its refusal, or else its status. */
export type Send = (request: Request) => Promise<string>;

export function senderOf(ask: (request: Request) => Promise<Answer>): Send {
  return (request) => ask(request).then(({ status, reason }) => reason ?? status);
}

/** Runs the plan. Every client is connected before the clock starts. */
export async function drive(plan: Plan, connect: () => Promise<Send>): Promise<Tally> {
  const { crowds, seconds = Infinity, requests = Infinity } = plan;
  const senders = await Promise.all(
    crowds.map(({ clients }) => Promise.all(Array.from({ length: clients }, connect))),
  );
  const makers = crowds.map((crowd) => requestMaker(crowd, plan.operation));
  const answers: Tally['answers'] = {};
  const waits: number[] = [];
  const start = performance.now();
  let [sent, answeredAt] = [0, start];

  async function client(index: number, send: Send): Promise<void> {
    while (sent < requests) {
      const { perSecond } = crowds[index];
      const sentAt = perSecond ? start + (sent * 1000) / perSecond : performance.now();
      if (sentAt - start > seconds * 1000) return;
      sent += 1;
      if (perSecond) await pause(sentAt - performance.now());
      let answer: string;
      try {
        answer = await send(makers[index]());
      } catch (error) {
        // The run is void anyway, and a client that went on would only spin.
        answers[String(error)] = (answers[String(error)] ?? 0) + 1;
        return;
      }
      answeredAt = performance.now();
      answers[answer] = (answers[answer] ?? 0) + 1;
      if (index === 0) waits.push(answeredAt - sentAt);
    }
  }

  let watch: NodeJS.Timeout | undefined;
  await new Promise((resolve, reject) => {
    watch = setInterval(() => {
      if (performance.now() - answeredAt > SILENCE_LIMIT_MS) reject(new Error('No answer came'));
    }, 1000);
    Promise.all(senders.flatMap((all, index) => all.map((send) => client(index, send)))).then(
      resolve,
      reject,
    );
  }).finally(() => clearInterval(watch));
  return {
    seconds: (performance.now() - start) / 1000,
    answers,
    first: {
      count: waits.length,
      p50: percentile(waits, 0.5),
      p99: percentile(waits, 0.99),
      waits: crowds[0].perSecond ? waits : undefined,
    },
  };
}
