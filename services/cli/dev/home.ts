import fs from 'node:fs';
import path from 'node:path';
import { listenVariables } from '../../../shared/engine/stores/settings';
import { pause } from '../../../shared/platform/pacing/waits';
import type { Environment } from '../../../shared/platform/settings/variables';
import { readVariables, SetupError, tidyValue } from '../../../shared/platform/settings/variables';
import { freePort, isFree, LOOPBACK } from '../local/ports';
import { LocalPostgres } from '../local/postgres';
import { ensureInstalled } from '../local/programs';
import { LocalRedis } from '../local/redis';
import { newSecret } from '../local/scratch';
import type { LocalService } from '../local/service';
import type { ClaimRecord } from './claim';
import { Claim } from './claim';

/** Servers that lost their parent to a kill -9 take a moment to close their files. */
const ORPHAN_EXIT_MS = 10_000;
const SECRETS_FILE = 'secrets.json';
/**
 * The role is named like Keylane's schema. With the default search path, Keylane's tables would
 * therefore hide the user's own.
 */
const POSTGRES_CONFIG = ['search_path=public'];

interface Kept {
  apiKey: string;
  adminKey: string;
  secret: string;
  redis: { password: string; port?: number };
  postgres: { password: string; port?: number };
  claim: ClaimRecord;
}

async function reclaimPort(port?: number): Promise<number> {
  const giveUpAt = performance.now() + ORPHAN_EXIT_MS;
  while (port && !(await isFree(port)) && performance.now() < giveUpAt) await pause(100);
  return freePort(port);
}

/**
 * Gives the URL only if it names a store of the user's own. In a shell that has sourced the env
 * file, the URL names the private store, which must still be started.
 */
function outsideUrl(given: string | undefined, own: { password: string }): string | undefined {
  return given?.includes(own.password) ? undefined : tidyValue(given);
}

/** What another terminal needs for the other commands and for the samples in the docs. */
function envFile(filled: Record<string, string>, given: Environment): string {
  const { host, port } = readVariables(listenVariables, given);
  const reachable = ['0.0.0.0', '::'].includes(host) ? LOOPBACK : host.replace(/.*:.*/, '[$&]');
  const first = (keys = ''): string => keys.replace(/,.*/s, '').trim();
  return Object.entries({
    ...filled,
    ...(port > 0 && { KEYLANE_URL: `http://${reachable}:${port}` }),
    API_KEY: first(filled.KEYLANE_API_KEYS),
    ADMIN_KEY: first(filled.KEYLANE_ADMIN_KEYS),
  })
    .map(([name, value]) => `export ${name}='${value.replaceAll("'", `'\\''`)}'\n`)
    .join('');
}

/** The folder in which `keylane dev` keeps its secrets and its stores' data between starts. */
export class DevHome {
  private readonly servers: LocalService[] = [];
  private readonly claim = new Claim();

  constructor(readonly folder: string) {}

  /**
   * Starts each store that `given` does not name. Gives `given` with the missing URLs, API keys and
   * secret added.
   */
  async open(given: Environment): Promise<Environment> {
    const kept = await this.claimFolder();
    const databaseUrl = outsideUrl(given.DATABASE_URL, kept.postgres);
    const redisUrl = outsideUrl(given.REDIS_URL, kept.redis);
    if (databaseUrl) console.error('Using the PostgreSQL at DATABASE_URL.');
    if (redisUrl) console.error('Using the Redis at REDIS_URL.');
    await ensureInstalled([
      ...(databaseUrl ? [] : (['initdb'] as const)),
      ...(redisUrl ? [] : (['redis-server'] as const)),
    ]);
    const start = async (
      name: 'postgres' | 'redis',
      Server: typeof LocalPostgres | typeof LocalRedis,
      config?: string[],
    ): Promise<string> => {
      const port = (kept[name].port = await reclaimPort(kept[name].port));
      this.save(SECRETS_FILE, JSON.stringify(kept));
      const folder = path.join(this.folder, name);
      const server = new Server({ ...kept[name], port, folder, config });
      this.servers.push(server);
      return (await server.start()).url;
    };
    const filled = {
      DATABASE_URL: databaseUrl ?? (await start('postgres', LocalPostgres, POSTGRES_CONFIG)),
      REDIS_URL: redisUrl ?? (await start('redis', LocalRedis)),
      KEYLANE_API_KEYS: tidyValue(given.KEYLANE_API_KEYS) ?? kept.apiKey,
      KEYLANE_ADMIN_KEYS: tidyValue(given.KEYLANE_ADMIN_KEYS) ?? kept.adminKey,
      KEYLANE_SECRET: tidyValue(given.KEYLANE_SECRET) ?? kept.secret,
    };
    this.save('env', envFile(filled, given));
    return { ...given, ...filled };
  }

  async stop(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.stop()));
    this.claim.release();
  }

  /** Redis does not lock its folder, and two Redis servers on one folder would ruin its log. */
  private async claimFolder(): Promise<Kept> {
    const kept = await this.readSecrets();
    const claim = await this.claim.take(kept.claim);
    if (!claim) {
      throw new SetupError(`Another keylane dev is using ${this.folder}. Stop it, or use --data.`);
    }
    this.save(SECRETS_FILE, JSON.stringify({ ...kept, claim }));
    return { ...kept, claim };
  }

  private async readSecrets(): Promise<Kept> {
    const file = path.join(this.folder, SECRETS_FILE);
    if (!fs.existsSync(file)) await this.createSecrets(file);
    try {
      const kept = JSON.parse(fs.readFileSync(file, 'utf8')) as Kept;
      if (kept.claim.id) return kept;
    } catch (error) {
      // The parser's own message would quote the secrets.
      if ((error as { code?: string }).code) throw error;
    }
    throw new SetupError(`${file} is not as keylane dev left it. Name another folder with --data.`);
  }

  private async createSecrets(file: string): Promise<void> {
    const fresh: Kept = {
      apiKey: newSecret(),
      adminKey: newSecret(),
      secret: newSecret(),
      redis: { password: newSecret() },
      postgres: { password: newSecret() },
      claim: { port: await freePort(), id: newSecret() },
    };
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const found = fs.readdirSync(this.folder).filter((name) => name !== 'lost+found');
    if (found.length > 0 && !found.some((name) => name.startsWith(SECRETS_FILE))) {
      throw new SetupError(`${this.folder} holds other files. Name an empty folder with --data.`);
    }
    // A link never replaces a file, so two first starts at once agree on one set of secrets.
    const draft = `${file}.${process.pid}`;
    fs.writeFileSync(draft, JSON.stringify(fresh), { mode: 0o600, flush: true });
    try {
      fs.linkSync(draft, file);
      this.save('.gitignore', '*\n');
    } catch (error) {
      if (!fs.existsSync(file)) throw error;
    } finally {
      fs.rmSync(draft);
    }
  }

  private save(name: string, content: string): void {
    const file = path.join(this.folder, name);
    fs.writeFileSync(`${file}.new`, content, { mode: 0o600, flush: true });
    fs.renameSync(`${file}.new`, file);
  }
}
