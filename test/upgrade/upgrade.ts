import { keylane } from '../support/command';
import { MailServer, Receiver, TwilioServer } from '../support/providers';
import { createDatabase } from '../support/stack';
import { exampleArgs, loadFixture, releaseProject, SETTINGS } from './fixture';

/**
 * Loads a release's state into new stores and runs this checkout's `keylane migrate` on it. Gives
 * what the release answered, the mocks, and the settings and arguments for an API or a worker.
 */
export async function upgradeFrom(version, stack) {
  const [mail, sms, hooks] = await Promise.all(
    [new MailServer(), new TwilioServer(), new Receiver()].map((it) => stack.adopt(it).start()),
  );
  const [databaseUrl, redis] = await Promise.all([createDatabase('template0'), stack.redis()]);
  const webhookUrl = `${hooks.url}/hooks`;
  const release = await loadFixture(version, { databaseUrl, redisUrl: redis.url, webhookUrl });
  const env = {
    ...SETTINGS,
    ...mail.env,
    ...sms.env,
    DATABASE_URL: databaseUrl,
    REDIS_URL: redis.url,
    KEYLANE_WEBHOOK_URLS: webhookUrl,
  };
  expect(await keylane(['migrate'], env)).toMatchObject({ code: 0 });
  return { release, mail, sms, hooks, env, args: exampleArgs(releaseProject(stack, version)) };
}
