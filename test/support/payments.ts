import { defineOperation, defineTask, succeed, z } from '../../index';

export const schema = z.object({
  key: z.string(),
  tenant: z.string().default('one'),
  n: z.int().default(0),
});
export const group = ({ tenant }) => tenant;

/** A task named `pay` that notes its calls. */
export const payTask = (calls, terms = {}, work?) =>
  defineTask({
    name: 'pay',
    schema,
    keys: ({ key }) => key,
    ...terms,
    run: async (job) => (calls.push(job.input), work?.(job)),
  });

/** An operation that notes its inputs. */
export const noting = (name, seen, terms = {}) =>
  defineOperation({
    name,
    schema,
    keys: () => name,
    handle: async (_trx, { input }) => (seen.push(input), succeed()),
    ...terms,
  });
