import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { ADMIN_KEY } from '../support/caller';
import { exampleArgs, EXAMPLES, releaseProject, sql } from './fixture';

/**
 * Starts this checkout's API and worker with a release's examples. Gives what that release's built
 * client exports, with a `connect` that makes a client for this API.
 */
export async function serveReleasedClient(version, stack, env) {
  await stack.open(env);
  const folder = releaseProject(stack, version);
  for (const name of EXAMPLES) {
    const tables = readFileSync(path.join(folder, 'examples', `${name}.sql`), 'utf8');
    await sql(stack.env.DATABASE_URL, tables);
  }
  const args = exampleArgs(folder);
  const [api] = await Promise.all([stack.apiProcess({ args }), stack.workerProcess({ args })]);
  const released = createRequire(__filename)(path.join(folder, 'dist/client/index.js'));
  const connect = (options = {}) =>
    released.createClient({ url: api.url, apiKey: ADMIN_KEY, ...options });
  await connect().ready();
  return { ...released, connect };
}
