import fs from 'node:fs';
import path from 'node:path';
import { Command, ROOT } from '../../support/command';
import { stackPerTest } from '../../support/stack';

const t = stackPerTest();
const APT_LINE = /apt-get update && .*apt-get install -y --no-install-recommends redis-server/;
const NOBODY = 65_534;

/** Needs redis-server as an ordinary user, on a PATH that holds nothing but stand-ins. */
function needRedis({ manager = 'apt-get', sudo = true, delivers = true, terminal = false } = {}) {
  const { folder } = t.stack;
  fs.chmodSync(folder, 0o777);
  const standIn = (name, body) =>
    fs.writeFileSync(path.join(folder, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  const deliver = `[ "$1" = install ] && : > ${folder}/redis-server`;
  standIn(manager, `echo "${manager} $*" >> ${folder}/calls; ${delivers ? deliver : 'exit 100'}`);
  standIn('sudo', sudo ? '[ "$1" = -n ] || exec "$@"' : 'exit 1');
  standIn('env', 'exec /usr/bin/env "$@"');
  fs.writeFileSync(
    path.join(folder, 'need.js'),
    `const { ensureInstalled } = require(${JSON.stringify(`${ROOT}/dist/services/cli/local/programs`)});
     process.env.PATH = __dirname;
     if (process.getuid() === 0) process.setuid(${NOBODY});
     ensureInstalled(['redis-server']).then(
       () => console.log('Ready'),
       (error) => console.log('Refused:', error.message),
     );`,
  );
  const node = [process.execPath, path.join(folder, 'need.js')];
  const line = node.map((word) => `'${word}'`).join(' ');
  const onTerminal =
    process.platform === 'darwin' ? ['/dev/null', ...node] : ['-c', line, '/dev/null'];
  return t.stack.adopt(new Command(terminal ? ['script', '-q', ...onTerminal] : node));
}

function calls() {
  const file = path.join(t.stack.folder, 'calls');
  return fs.existsSync(file) ? fs.readFileSync(file, 'utf8').trim().split('\n') : [];
}

const APT_CALLS = ['apt-get update', 'apt-get install -y --no-install-recommends redis-server'];

test.each([
  ['apt-get', APT_CALLS],
  ['brew', ['brew install redis']],
])('unattended and able to, it installs with %s', async (manager, expected) => {
  expect(await needRedis({ manager }).succeeded()).toBe('Ready\n');
  expect(calls()).toEqual(expected);
});

test('unattended and unable to, it prints the line to run', async () => {
  const printed = await needRedis({ sudo: false }).succeeded();
  expect(printed).toMatch(/^Refused[^]*sudo apt-get update/);
  expect(printed).toMatch(APT_LINE);
  expect(calls()).toEqual([]);
});

test('an install that fails is not taken for done', async () => {
  expect(await needRedis({ delivers: false }).succeeded()).toMatch(/^Refused/);
});

test('with no known package manager it names what is missing', async () => {
  expect(await needRedis({ manager: 'other' }).succeeded()).toMatch(/^Refused.*redis-server/);
});

test.each([
  ['Enter', '\r', /Ready/, APT_CALLS],
  ['" Yes"', ' Yes\r', /Ready/, APT_CALLS],
  ['"n"', 'n\r', /Refused/, []],
  ['Ctrl-C', '\x03', /Refused/, []],
])('on a terminal it asks first, and heeds %s', async (_name, keys, outcome, expected) => {
  const command = needRedis({ terminal: true });
  await command.untilPrinted(/\[Y\/n\]/);
  expect(command.output).toMatch(APT_LINE);
  expect(calls()).toEqual([]);
  command.process.stdin.write(keys);
  await command.untilPrinted(outcome);
  expect(calls()).toEqual(expected);
});
