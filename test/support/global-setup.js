// One PostgreSQL and one Redis for the whole run. Each deployment in a test gets a database and a
// key prefix of its own; tests that break a store start their own.
const { Scratch } = require('../../dist/services/cli/local/scratch');
const { migrateDatabase } = require('../../dist/shared/engine/stores/migrate');
const { families } = require('../../dist/shared/features');
const { createLogger } = require('../../dist/shared/platform/logs/logger');

module.exports = async () => {
  const scratch = (globalThis.sharedStores = new Scratch());
  const redis = await scratch.redis();
  // A run leaves about a thousand databases here, and autovacuum would visit each of them every minute.
  const postgres = await scratch.postgres({ config: ['max_connections=400', 'autovacuum=off'] });
  await postgres.query('create database migrated');
  const databaseUrl = postgres.urlVia(postgres.options.port, 'migrated');
  await migrateDatabase({ databaseUrl, lanes: 4 }, families, createLogger('silent'));
  // The developer's own settings must not reach the product under test.
  for (const name of Object.keys(process.env)) {
    if (/^(KEYLANE_|TWILIO_|SMTP_URL|MAIL_FROM|DATABASE_URL|REDIS_URL|HOST$|PORT$)/.test(name)) {
      delete process.env[name];
    }
  }
  process.env.TEST_POSTGRES_URL = postgres.url;
  process.env.TEST_REDIS_URL = redis.url;
};
