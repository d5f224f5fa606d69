import { z } from 'zod';
import { defineOperation } from '../../../shared/engine/operations/operation';
import { reject, succeed } from '../../../shared/engine/operations/outcome';
import { defineTask } from '../../../shared/engine/operations/task';

// The drill's workers load these as a user's own: a task, and an operation that enqueues it.
const errand = z.strictObject({ keys: z.array(z.string()), url: z.string() });

export const call = defineTask({
  name: 'errand.call',
  schema: errand,
  keys: ({ keys }) => keys,
  attempts: 100,
  backoffMs: 20,
  timeoutMs: 2000,
  async run({ id, input: { url }, signal }) {
    const response = await fetch(`${url}/${id}`, { method: 'POST', signal });
    await response.text();
    if (!response.ok) throw new Error(`The callee answered ${response.status}`);
  },
});

export const plan = defineOperation({
  name: 'errand.plan',
  schema: errand.extend({ refuse: z.boolean() }),
  keys: ({ keys }) => keys,
  handle(_trx, { input: { refuse, ...input }, enqueue }) {
    const { id } = enqueue(call, input);
    return Promise.resolve(refuse ? reject('refused') : succeed({ followUp: id }));
  },
});
