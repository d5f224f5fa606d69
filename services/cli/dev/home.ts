import { once } from 'node:events';
import fs from 'node:fs';
import { connect, createServer } from 'node:net';
import path from 'node:path';
import { pause } from '../../../shared/pacing/waits';
import type { Environment } from '../../../shared/settings/variables';
import { SetupError, tidyValue } from '../../../shared/settings/variables';
import { freePort, isFree, LOOPBACK } from '../local/ports';
import { LocalPostgres } from '../local/postgres';
import { ensureInstalled } from '../local/programs';
import { LocalRedis } from '../local/redis';
import { newSecret } from '../local/scratch';
import type { LocalService } from '../local/service';

/** Servers that lost their parent to a kill -9 take a moment to close their files. */
const ORPHAN_EXIT_MS = 10_000;

interface Kept {
  apiKey: string;
  adminKey: string;
  secret: string;
  redis: { password: string; port?: number };
  postgres: { password: string; port?: number };
  /** Where a running `keylane dev` answers with `id`, which shows that the folder is in use. */
  claim?: { port: number; id: string };
}

async function isClaimed({ claim }: Kept): Promise<boolean> {
  if (!claim) return false;
  const socket = connect(claim.port, LOOPBACK);
  try {
    const [said] = (await once(socket, 'data', { signal: AbortSignal.timeout(2000) })) as [Buffer];
    return said.toString() === claim.id;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

async function reclaimPort(port?: number): Promise<number> {
  const giveUpAt = performance.now() + ORPHAN_EXIT_MS;
  while (port && !(await isFree(port)) && performance.now() < giveUpAt) await pause(100);
  return freePort(port);
}

/** The folder in which `keylane dev` keeps its secrets and its stores' data between starts. */
export class DevHome {
  private readonly kept: Kept;
  private readonly servers: LocalService[] = [];
  private readonly claim = createServer();

  constructor(readonly folder: string) {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const file = path.join(folder, 'secrets.json');
    this.kept = fs.existsSync(file)
      ? (JSON.parse(fs.readFileSync(file, 'utf8')) as Kept)
      : {
          apiKey: newSecret(),
          adminKey: newSecret(),
          secret: newSecret(),
          redis: { password: newSecret() },
          postgres: { password: newSecret() },
        };
  }

  /** Starts each store that `given` does not name, and gives `given` with the gaps filled. */
  async open(given: Environment): Promise<Environment> {
    const { kept, folder } = this;
    await this.claimFolder();
    const [databaseUrl, redisUrl] = [tidyValue(given.DATABASE_URL), tidyValue(given.REDIS_URL)];
    await ensureInstalled([
      ...(databaseUrl ? [] : (['initdb'] as const)),
      ...(redisUrl ? [] : (['redis-server'] as const)),
    ]);
    const start = async (
      name: 'postgres' | 'redis',
      Server: typeof LocalPostgres | typeof LocalRedis,
    ): Promise<string> => {
      const port = (kept[name].port = await reclaimPort(kept[name].port));
      this.save('secrets.json', JSON.stringify(kept));
      const server = new Server({ ...kept[name], port, folder: path.join(folder, name) });
      this.servers.push(server);
      return (await server.start()).url;
    };
    const filled = {
      DATABASE_URL: databaseUrl ?? (await start('postgres', LocalPostgres)),
      REDIS_URL: redisUrl ?? (await start('redis', LocalRedis)),
      KEYLANE_API_KEYS: tidyValue(given.KEYLANE_API_KEYS) ?? kept.apiKey,
      KEYLANE_ADMIN_KEYS: tidyValue(given.KEYLANE_ADMIN_KEYS) ?? kept.adminKey,
      KEYLANE_SECRET: tidyValue(given.KEYLANE_SECRET) ?? kept.secret,
    };
    const exports = Object.entries(filled).map(
      ([name, value]) => `export ${name}='${value.replaceAll("'", `'\\''`)}'\n`,
    );
    this.save('env', exports.join(''));
    return { ...given, ...filled };
  }

  async stop(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.stop()));
    this.claim.close();
  }

  /** Redis has no lock of its own, and two of them on one folder would ruin its log. */
  private async claimFolder(): Promise<void> {
    if (await isClaimed(this.kept)) {
      throw new SetupError(`Another keylane dev is using ${this.folder}. Stop it, or use --data.`);
    }
    const claim = (this.kept.claim = { port: await freePort(), id: newSecret() });
    this.claim.on('connection', (socket) => socket.on('error', () => undefined).end(claim.id));
    await once(this.claim.listen(claim.port, LOOPBACK), 'listening');
    this.save('secrets.json', JSON.stringify(this.kept));
    // Only in a folder that is ours alone: --data might name a project's root.
    if (fs.readdirSync(this.folder).length === 1) this.save('.gitignore', '*\n');
  }

  private save(name: string, content: string): void {
    const file = path.join(this.folder, name);
    fs.writeFileSync(`${file}.new`, content, { mode: 0o600, flush: true });
    fs.renameSync(`${file}.new`, file);
  }
}
