import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { freePort } from '../../services/cli/local/ports';
import { Scratch } from '../../services/cli/local/scratch';
import { makeCertificate } from '../support/certificates';

const scratch = new Scratch();
afterAll(() => scratch.stop());

test.each(['up', 'down'])(
  'closed TLS sockets are collected after 100 reconnects to a Redis that is %s',
  async (state) => {
    const { key, cert } = makeCertificate(scratch, 'DNS:localhost');
    const port = await freePort();
    const files = [`tls-cert-file ${cert}`, `tls-key-file ${key}`, `tls-ca-cert-file ${cert}`];
    if (state === 'up')
      await scratch.redis({
        password: 'pass',
        config: [`tls-port ${port}`, ...files, 'tls-auth-clients no'],
      });
    const program = `
      const { setTimeout: pause } = require('node:timers/promises');
      const tls = require('node:tls');
      const { connect } = tls;
      const sockets = [];
      tls.connect = (...args) => {
        const socket = connect(...args);
        sockets.push(new WeakRef(socket));
        return socket;
      };
      const { connectRedis } = require('./dist/shared/platform/redis/connect');
      (async () => {
        const client = connectRedis(process.argv[1]);
        client.options.retryStrategy = () => 1;
        client.on('ready', () => client.disconnect(true));
        while (sockets.length < 100) await pause(10);
        client.disconnect();
        await pause(500);
        gc();
        console.log(sockets.filter((socket) => socket.deref()).length);
        process.exit();
      })();`;
    const url = `rediss://:pass@localhost:${port}?sslrootcert=${cert}`;
    const args = ['--expose-gc', '-e', program, url];
    const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 20_000 });
    expect(Number(stdout)).toBeLessThan(10);
  },
);
