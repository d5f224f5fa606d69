import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { freePort } from '../../services/cli/local/ports';
import { Scratch } from '../../services/cli/local/scratch';
import { createLogger } from '../../shared/platform/logs/logger';
import { connectDatabase, query } from '../../shared/platform/postgres/connect';
import { connectionFault, connectRedis } from '../../shared/platform/redis/connect';
import { makeCertificate, postgresWithTls } from '../support/certificates';
import { keylane } from '../support/command';
import { Stack } from '../support/stack';
import { until } from '../support/until';

const scratch = new Scratch();
const password = 'pass-for-this-test';
const { key, cert } = makeCertificate(scratch, 'DNS:localhost');
const other = makeCertificate(scratch, 'DNS:localhost').cert;
const withFiles = (text: string): string => text.replace('OWN', cert).replace('OTHER', other);
const redisTls = (port: number): string[] => [
  ...[`tls-port ${port}`, `tls-cert-file ${cert}`, `tls-key-file ${key}`],
  ...[`tls-ca-cert-file ${cert}`, 'tls-auth-clients no'],
];
afterAll(() => scratch.stop());

describe('PostgreSQL with a certificate of its own, for localhost', () => {
  let postgres;
  beforeAll(async () => void (postgres = await postgresWithTls(scratch, { key, cert })));

  const urlOf = (host, parameters) =>
    `${postgres.url.replace('127.0.0.1', host)}?${withFiles(parameters)}`;

  async function isEncrypted(databaseUrl) {
    const db = connectDatabase({ databaseUrl, databasePool: 1 }, createLogger('silent'));
    const sql = 'select ssl from pg_stat_ssl where pid = pg_backend_pid()';
    return (await query(db, sql).finally(() => db.destroy()))[0].ssl;
  }

  test.each([
    ['localhost', 'sslmode=require&sslrootcert=OWN'],
    ['localhost', 'sslmode=prefer&sslrootcert=OWN'],
    ['127.0.0.1', 'sslmode=verify-ca&sslrootcert=OWN'],
    ['127.0.0.1', 'sslmode=no-verify'],
    ['127.0.0.1', 'sslmode=require&uselibpqcompat=true'],
  ])('is reached at %s with %s', async (host, parameters) => {
    expect(await isEncrypted(urlOf(host, parameters))).toBe(true);
  });

  test.each([
    ['localhost', 'sslmode=require', 'sslrootcert=/path/ca.pem'],
    ['localhost', 'sslmode=prefer', 'sslmode=no-verify'],
    ['localhost', 'sslmode=verify-ca', 'sslrootcert=/path/ca.pem'],
    ['localhost', 'sslrootcert=system', 'sslrootcert=/path/ca.pem'],
    ['localhost', 'sslmode=verify-ca&sslrootcert=OTHER', 'sslrootcert=/path/ca.pem'],
    ['127.0.0.1', 'sslmode=require&sslrootcert=OWN', 'sslmode=verify-ca'],
  ])('is refused at %s with %s, with what to write', async (host, parameters, advice) => {
    await expect(isEncrypted(urlOf(host, parameters))).rejects.toThrow(advice);
  });

  test('sslrootcert=system trusts what Node.js trusts', async () => {
    const env = {
      DATABASE_URL: urlOf('localhost', 'sslrootcert=system'),
      NODE_EXTRA_CA_CERTS: cert,
    };
    expect(await keylane(['migrate'], env)).toMatchObject({ code: 0 });
  });

  test('sslmode=prefer does not fall back to plain text', async () => {
    const plain = process.env.TEST_POSTGRES_URL;
    await expect(isEncrypted(`${plain}?sslmode=prefer`)).rejects.toThrow('write sslmode=disable');
    expect(await isEncrypted(`${plain}?sslmode=disable`)).toBe(false);
  });
});

describe('Redis with a certificate of its own, for localhost', () => {
  let port;
  beforeAll(async () => {
    await scratch.redis({ password, config: redisTls((port = await freePort())) });
  });

  test.each([
    ['localhost', 'sslrootcert=OWN', 'PONG'],
    ['127.0.0.1', 'sslmode=verify-ca&sslrootcert=OWN', 'PONG'],
    ['127.0.0.1', 'sslmode=no-verify', 'PONG'],
    ['localhost', '', 'sslrootcert=/path/ca.pem'],
    ['localhost', 'sslmode=verify-ca&sslrootcert=OTHER', 'sslrootcert=/path/ca.pem'],
    ['127.0.0.1', 'sslrootcert=OWN', 'sslmode=verify-ca'],
  ])('at %s with "%s" answers with %s', async (host, parameters, answer) => {
    const client = connectRedis(`rediss://:${password}@${host}:${port}?${withFiles(parameters)}`);
    const outcome = until(() => connectionFault(client)?.message ?? client.ping());
    expect(await outcome.finally(() => client.disconnect())).toContain(answer);
  });
});

test('a connection that is closed while its certificate is being refused does not end the process', async () => {
  const port = await freePort();
  await scratch.redis({ password, config: redisTls(port) });
  const program = `
    const { connectRedis } = require('./dist/shared/platform/redis/connect');
    const { setImmediate } = require('node:timers/promises');
    (async () => {
      for (let round = 0; round < 60; round += 1) {
        const client = connectRedis(process.argv[1]);
        for (let turn = 0; turn < round % 6; turn += 1) await setImmediate();
        client.disconnect();
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
      console.log('survived');
    })();`;
  const url = `rediss://:${password}@127.0.0.1:${port}?sslrootcert=${cert}`;
  const { stdout } = await promisify(execFile)(process.execPath, ['-e', program, url]);
  expect(stdout).toBe('survived\n');
});

test('a cluster that names its nodes by address works with a certificate that names hosts', async () => {
  const [port, busPort] = [await freePort(), await freePort()];
  const node = await scratch.redis({
    password,
    config: [
      ...redisTls(port),
      ...['cluster-enabled yes', `cluster-port ${busPort}`, 'tls-cluster yes'],
      'cluster-announce-ip 127.0.0.1',
    ],
  });
  await node.command('CLUSTER', 'ADDSLOTSRANGE', 0, 16_383);
  await until(async () => (await node.command('CLUSTER', 'INFO')).includes('cluster_state:ok'));
  const urlOf = (host) => `rediss+cluster://:${password}@${host}:${port}?sslrootcert=${cert}`;
  const stack = await scratch.adopt(new Stack()).open({ REDIS_URL: urlOf('localhost') });
  await stack.worker();
  const api = await stack.api();
  expect((await api.run('/v1/items', { sku: 'a', stock: 1 })).status).toBe('succeeded');

  const byAddress = connectRedis(urlOf('127.0.0.1'));
  await until(() =>
    expect(connectionFault(byAddress).message).toContain('sslmode=verify-ca'),
  ).finally(() => byAddress.disconnect());
});
