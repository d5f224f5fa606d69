import { audit } from '../../../shared/engine/audit/audit';
import { checks, families } from '../../../shared/features';
import { pause } from '../../../shared/platform/pacing/waits';
import { query } from '../../../shared/platform/postgres/connect';
import type { Scratch } from '../local/scratch';
import { Progress } from '../progress';
import type { Arena } from './arena';
import { buildArena } from './arena';
import { Bookkeeper } from './bookkeeper';
import { concert } from './concert';
import { Dice } from './dice';
import { Errands } from './errands';
import { Fans } from './fans';
import { injectFaults } from './faults';
import { holdsRemain, readFinalState } from './final-state';
import { flood } from './flood';
import type { Entry } from './history';
import { finalOf, History } from './history';
import type { Findings } from './judge';
import { judge } from './judge';
import { changeLanesUpAndDown } from './lane-changes';
import {
  buyLockedItem,
  harmForGood,
  lockRow,
  needsLockedRow,
  stockLockedItem,
} from './lasting-faults';
import type { Action } from './shoppers';
import { SHOP_ACTIONS, stockShop } from './shoppers';
import { SignUps } from './sign-ups';
import { SlowJobs } from './slow-jobs';
import { Wallets } from './wallets';

const CLIENTS = 48;
/** The share of the drill after which the faults begin that are never mended. */
const LASTING_FROM = 0.5;
/** The flood begins within this share of the drill. */
const FLOOD_WITHIN = 0.6;
const MAX_THINK_MS = 100;
/** Once the faults have stopped, whatever has no outcome after this long counts as lost. */
const RECOVERY_LIMIT_MS = 90_000;

export interface DrillReport {
  jobs: number;
  retries: number;
  /** Jobs that waited behind the locked row when all others had ended. */
  parked: number;
  /** How much of each of the rarer kinds of work there was. */
  among: Record<string, number>;
  faults: string[];
  findings: Findings;
}

async function runClient(
  history: History,
  dice: Dice,
  actions: Action[],
  over: AbortSignal,
): Promise<void> {
  while (!over.aborted) {
    await dice.pick(actions)(history, dice);
    await pause(dice.between(0, MAX_THINK_MS));
  }
}

/** Gives those that have no outcome in time. */
async function untilSettled(
  { stores }: Arena,
  history: History,
  dice: Dice,
  entries: Entry[],
): Promise<Entry[]> {
  const giveUpAt = performance.now() + RECOVERY_LIMIT_MS;
  // All of them once: an outcome that was seen earlier must still read the same.
  let open = entries;
  do {
    await history.reread(dice, open);
    open = open.filter((entry) => !finalOf(entry));
    await pause(200);
  } while ((open.length > 0 || (await holdsRemain(stores.db))) && performance.now() < giveUpAt);
  return open;
}

export async function runDrill(
  scratch: Scratch,
  seed: number,
  seconds: number,
): Promise<DrillReport> {
  const signUps = scratch.adopt(new SignUps());
  const arena = await buildArena(scratch, await signUps.start());
  const dice = new Dice(seed, 'drill');
  const stuck = new AbortController();
  const history = new History(arena.apiUrls, arena.adminKey, stuck.signal);
  await stockShop(history, dice);
  await stockLockedItem(history, dice);
  const wallets = new Wallets();
  const slowJobs = new SlowJobs();
  const errands = scratch.adopt(new Errands());
  await errands.start(new Dice(seed, 'callee'));
  const fans = new Fans();
  await fans.open(history, dice);
  await concert.open(history, dice);
  const bookkeeper = new Bookkeeper();
  const specialists = [
    ...Array<Action>(3).fill(signUps.action),
    ...Array<Action>(4).fill(wallets.action),
    ...Array<Action>(4).fill(errands.action),
    ...Array<Action>(4).fill(fans.action),
    ...Array<Action>(4).fill(concert.action),
    buyLockedItem,
    slowJobs.action,
    bookkeeper.action,
  ];

  const over = new AbortController();
  const faults: string[] = [];
  const mended = injectFaults(arena, new Dice(seed, 'faults'), over.signal, (f) => faults.push(f));
  const clients = Promise.allSettled(
    Array.from({ length: CLIENTS }, (_, index) =>
      runClient(
        history,
        new Dice(seed, `client ${index}`),
        specialists[index] ? [specialists[index]] : SHOP_ACTIONS,
        over.signal,
      ),
    ),
  );
  const crowdDice = new Dice(seed, 'crowds');
  const crowds = Promise.allSettled([
    pause(crowdDice.between(0, seconds * 1000 * FLOOD_WITHIN)).then(() => {
      faults.push('flood one item');
      return flood(history, crowdDice);
    }),
    pause(seconds * 1000 * LASTING_FROM).then(() => slowJobs.takeEverySlot(history, crowdDice)),
    changeLanesUpAndDown(arena.stores, new Dice(seed, 'lanes'), stuck.signal, (f) =>
      faults.push(f),
    ),
  ]);
  const unlock = new AbortController();
  let locking: Promise<void> | undefined;
  const progress = new Progress(`Seed ${seed}`, seconds * 10);
  for (let tenths = 1; tenths <= seconds * 10; tenths += 1) {
    await pause(100);
    if (!locking && tenths >= seconds * 10 * LASTING_FROM) {
      locking = lockRow(arena.stores.db, unlock.signal);
      faults.push('lock a stock row', ...(await harmForGood(arena, dice)));
    }
    progress.update(tenths, `${history.entries.length} jobs; ${faults.at(-1) ?? 'no fault yet'}`);
  }
  over.abort();
  await mended;

  const limit = setTimeout(
    () => stuck.abort(new Error('A client never got its answer')),
    RECOVERY_LIMIT_MS,
  );
  const endings = [...(await clients), ...(await crowds)];
  clearTimeout(limit);
  history.abandoned = AbortSignal.timeout(3 * RECOVERY_LIMIT_MS);
  await fans.close(history, dice);
  await concert.close(history, dice);
  const heldUp = await untilSettled(
    arena,
    history,
    dice,
    history.entries.filter((entry) => !needsLockedRow(entry) && !slowJobs.entries.has(entry)),
  );
  const parked = (
    await query(
      arena.stores.db,
      `select from keylane.waiting where family <> 'background' and type <> 'errand.linger'`,
    )
  ).length;
  unlock.abort();
  await Promise.all([locking, slowJobs.letThemEnd(arena.stores.db)]);
  await untilSettled(arena, history, dice, history.entries);
  const results = await audit(arena.stores, { checks, families });

  const remains = await readFinalState(arena.stores.db, history, dice);
  const findings = judge(history.entries, remains);
  for (const ending of endings)
    if (ending.status === 'rejected') findings.lost.push(String(ending.reason));
  findings.lost.push(
    ...signUps.lost,
    ...(await bookkeeper.judge(history, dice, remains.orders)),
    ...heldUp.map(({ replies }) => `${replies[0]?.id} made no progress while faults lasted`),
  );
  findings.duplicated.push(...signUps.duplicated);
  findings.wrong.push(
    ...history.surprises,
    ...(await wallets.judge(arena.stores.db)),
    ...errands.judge(),
    ...(await slowJobs.judge(arena.stores.db)),
    ...results.flatMap(({ examples }) => examples.map((example) => `audit: ${example}`)),
    ...arena.processes.flatMap(({ child }) =>
      child?.running ? [] : [`A process died: ${child?.failure().message}`],
    ),
  );
  const { entries, retries } = history;
  const among = {
    scheduled: entries.filter(({ runAt }) => runAt).length,
    cancelled: entries.filter(({ cancelled }) => cancelled).length,
    slow: slowJobs.entries.size,
    tasks: entries.filter((entry) => finalOf(entry)?.type === 'errand.call').length,
    'that made offers to a waiting list': remains.offerIds.size,
  };
  return { jobs: entries.length, retries, parked, among, faults, findings };
}
