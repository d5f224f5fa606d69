const { setTimeout: sleep } = require('node:timers/promises');
const { defineOperation, defineTask, succeed, z } = require('keylane');

const common = { schema: z.object({ n: z.int() }), keys: () => 'wallet' };
const step = (name) =>
  defineOperation({ ...common, name, keys: () => name, handle: async () => succeed() });

module.exports = {
  pay: defineTask({
    ...common,
    name: 'pay',
    async run(job) {
      if (job.input.n !== 1) return;
      await sleep(2000);
      job.enqueue('mark-paid', job.input);
    },
    onFailure: (job) => void job.enqueue('refund', job.input),
  }),
  markPaid: step('mark-paid'),
  refund: step('refund'),
};
