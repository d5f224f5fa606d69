import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'pg';
import { PgBoss } from 'pg-boss';
import { awaitingReplies, replying } from './replies';
import type { Buy, Context, Sale } from './sale';

const NAME = 'sales';
const IDLE_REST_MS = 2;

async function start({ databaseUrl }: Context): Promise<{ boss: PgBoss; client: Client }> {
  const boss = await new PgBoss({ connectionString: databaseUrl, schedule: false }).start();
  await boss.createQueue(NAME, { policy: 'key_strict_fifo' });
  const client = new Client({ connectionString: databaseUrl, pipeline: true });
  await client.connect();
  return { boss, client };
}

/** pg-boss prepares nothing by itself. */
function preparing(client: Client) {
  const names = new Map<string, string>();
  return {
    executeSql(text: string, values?: unknown[]) {
      if (!names.has(text)) names.set(text, `boss${names.size}`);
      return client.query({ name: names.get(text), text, values });
    },
  };
}

export async function intake(context: Context): Promise<Buy> {
  const { boss, client } = await start(context);
  const db = preparing(client);
  const { buy, hear } = awaitingReplies((sale) =>
    boss.send(NAME, sale, { singletonKey: sale.skus[0], db }),
  );
  await client.on('notification', ({ payload }) => hear(payload as string)).query(`listen ${NAME}`);
  return buy;
}

/** A loop of its own, since a fetch gives one job of a key and `work` then rests for 500 ms. */
export async function work(context: Context): Promise<void> {
  const { boss, client } = await start(context);
  // A fetch or a deletion that is lost only runs the sale again, which its key makes harmless.
  await client.query('set synchronous_commit = off; set enable_seqscan = off; set jit = off');
  const db = preparing(client);
  const reply = replying(context);
  void (async () => {
    for (;;) {
      const [job] = await boss.fetch<Sale>(NAME, { db });
      if (!job) await sleep(IDLE_REST_MS);
      else {
        const told = db.executeSql('select pg_notify($1, $2)', [NAME, await reply(job.data)]);
        await Promise.all([told, boss.deleteJob(NAME, job.id, { db })]);
      }
    }
  })();
}
