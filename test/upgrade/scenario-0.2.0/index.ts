// What release 0.2.0 is made to do for its fixture. Its tests find each job by its name in this
// folder. A first worker stops in good order, a second is killed, and the APIs then go on alone.
import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Receiver } from '../../support/providers';
import { Recorder } from '../recorder';
import * as deliveries from './deliveries';
import { moduleArgs, MODULES, settingsWith } from './deployment';
import * as erasures from './erasures';
import * as failures from './failures';
import * as lanes from './lanes';
import * as parking from './parking';
import { readEverything, readReferences } from './reads';
import * as shop from './shop';
import * as tasks from './tasks';
import * as timers from './timers';

export const COMMIT = '3a98a1ea84b4c944a56a8bb32d69b42179ab73ff';

/** Past all that is soon due: holds, timers, rests, and the dead worker's leases and claims. */
const DOWNTIME_MS = 60_000;
const CLOCK_AHEAD_MS = '500';

/** The second worker lacks these, so their work waits for a worker that has them. */
const LEFT_OUT = ['KEYLANE_WEBHOOK_ENDPOINTS', 'SMTP_URL', 'MAIL_FROM'].concat(
  ['BASE_URL', 'ACCOUNT_SID', 'AUTH_TOKEN', 'FROM'].map((name) => `TWILIO_${name}`),
);

/** Copies the modules to a project whose `keylane` is the release, and gives their arguments. */
function installModules({ scratch, folder }) {
  const project = path.join(scratch.folder, 'project');
  mkdirSync(path.join(project, 'node_modules'), { recursive: true });
  symlinkSync(folder, path.join(project, 'node_modules/keylane'));
  for (const name of Object.values(MODULES)) {
    copyFileSync(path.join(__dirname, name), path.join(project, name));
  }
  return [moduleArgs(MODULES.known, project), moduleArgs(MODULES.newer, project)];
}

/** Leaves the APIs running and no worker. Gives what the release answered. */
export async function playScenario(installed) {
  const { scratch, startApi, startWorker } = installed;
  const bank = await scratch.adopt(new Receiver()).start();
  const env = settingsWith(bank, installed.env.KEYLANE_WEBHOOK_URLS);
  const [known, newer] = installModules(installed);
  const api = await startApi({ env, args: [...known, ...newer] });
  const apiAhead = await startApi({ env: { ...env, CLOCK_AHEAD_MS } });
  const r = new Recorder(api);
  const play = async (...steps) => {
    for (const step of steps) await step(r, { ...installed, api, apiAhead, bank });
  };

  const first = startWorker({ env, args: known });
  await play(shop.open, shop.fillLists, deliveries.tryEachKind, erasures.meetPeople);
  await play(failures.failJobs, timers.scheduleForLater);
  await first.stop();

  const lacking = Object.fromEntries(LEFT_OUT.map((name) => [name, '']));
  const oneAtATime = { KEYLANE_DELIVERY_CONCURRENCY: '1' };
  const second = startWorker({ env: { ...env, ...lacking, ...oneAtATime }, args: known });
  await play(shop.claimCoupons, deliveries.leaveCodesUntried, erasures.stopOneHalfway);
  await play(parking.lockRows, parking.leaveUnknownOperation, parking.failAfterCommit);
  await play(failures.failParkedJob);
  await play(tasks.leaveUnderWay, shop.setDeadlines, timers.scheduleForSoon);
  await play(deliveries.hangWebhook, timers.sendToPausedLane);
  second.signal('SIGKILL');
  await second.exited;

  await play(tasks.tellOneToStop, lanes.keepOnePaused, lanes.fillEverySet, lanes.alternate);
  await play(lanes.withdraw, lanes.repeat, erasures.requestAnother);
  await sleep(DOWNTIME_MS);

  const { data } = await api.get('/v1/lanes');
  assert.equal(data.filter(({ paused }) => paused).length, 1);
  return {
    jobs: r.jobs,
    keyed: r.keyed,
    codes: r.codes,
    ...r.notes,
    lanes: data.map(({ name, depth, parked, paused }) => ({ name, depth, parked, paused })),
    references: await readReferences(r),
    reads: await readEverything(r),
  };
}
