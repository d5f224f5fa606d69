// Operations that misbehave on request. Real worker processes load them, so they use the build.
const fs = require('node:fs');
const { defineOperation, defineTask, succeed, z } = require('../../dist');

const TABLE = 'create table entries (n serial, account text, label text check (label <> $$bad$$))';

/** Writes one row a job, after doing what `trick` says. `fuse` names a file that allows it once. */
const record = defineOperation({
  name: 'record',
  schema: z.object({
    account: z.string().default('main'),
    label: z.string(),
    trick: z.enum(['throw', 'die', 'freeze', 'block']).optional(),
    fuse: z.string().optional(),
  }),
  keys: ({ account }) => account,
  ledger: {
    load: async () => [],
    write: (trx, rows) => trx('entries').insert(rows),
  },
  decide(rows, { input: { account, label, trick, fuse } }) {
    if (trick && (!fuse || fs.existsSync(fuse))) {
      if (fuse) fs.rmSync(fuse);
      if (trick === 'throw') throw new Error(`cannot record ${label}`);
      if (trick === 'block') Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500);
      else process.kill(process.pid, trick === 'die' ? 'SIGKILL' : 'SIGSTOP');
    }
    rows.push({ account, label });
    return succeed({ pid: process.pid });
  },
});

/** Marks each start in the file, and then blocks its process. */
const crunch = defineTask({
  name: 'crunch',
  schema: z.object({ file: z.string(), ms: z.int() }),
  keys: () => 'crunch',
  attempts: 1,
  async run({ input: { file, ms } }) {
    fs.appendFileSync(file, '.');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
  },
});

module.exports = { crunch, record, TABLE };
