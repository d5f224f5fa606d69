// An ordered queue with its callers, worker and callee in one process:  server.ts <queue>
import { Queue, Worker } from 'groupmq';
import { Redis } from 'ioredis';
import { serveControl } from '../../rig/control';
import { product } from '../product';
import type { Call } from './callee';
import { Callee } from './callee';
import type { Submit } from './callers';
import { keepCalling, queueOnOneKey } from './callers';

const concurrency = Number(process.env.CONCURRENCY);
const callee = new Callee(concurrency);

const QUEUES: Record<string, () => Promise<Submit>> = {
  async keylane() {
    const { createKeylane, defineTask, z } = product;
    const task = defineTask({
      name: 'call',
      schema: z.strictObject({ key: z.string(), number: z.int() }),
      keys: ({ key }) => key,
      concurrency,
      run: ({ input }) => callee.call(input),
    });
    const keylane = await createKeylane({ operations: [task] });
    return (call) => keylane.submit(task, call);
  },
  async groupmq() {
    const options = { maxRetriesPerRequest: null, enableAutoPipelining: true };
    const redis = new Redis(process.env.REDIS_URL as string, options);
    const queue = new Queue<Call>({ redis, namespace: 'calls', autoBatch: true });
    new Worker({ queue, concurrency, handler: ({ data }) => callee.call(data) });
    return (data) => queue.add({ groupId: data.key, data });
  },
};

void QUEUES[process.argv[2]]().then((submit) =>
  serveControl({
    keepCalling: (plan: { keys: number; seconds: number }) => keepCalling(callee, submit, plan),
    queueOnOneKey: (count: number) => queueOnOneKey(submit, count),
  }),
);
