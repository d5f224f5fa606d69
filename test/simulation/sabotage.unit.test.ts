// Breaks the real schedulers in one way at a time, to show that each check can fail.
import { Admission } from '../../shared/engine/scheduling/admission';
import { Breaker } from '../../shared/engine/scheduling/breaker';
import { Claimer } from '../../shared/engine/scheduling/claimer';
import { HeadReader } from '../../shared/engine/scheduling/heads';
import { ParkedKeys } from '../../shared/engine/scheduling/parked-keys';
import { Scheduler } from '../../shared/engine/scheduling/scheduler';
import { Slots } from '../../shared/engine/scheduling/slots';
import { Transactions } from '../../shared/engine/scheduling/transactions';
import { sleep } from '../../shared/platform/pacing/alarm';
import { backlog } from './scenario/backlog';
import { crowd } from './scenario/crowd';
import { storm } from './scenario/storm';
import { simulate } from './simulate';

const MAX_SEEDS = 500;

/** `broken` gets the object, a call of the real method, and the arguments. */
function replace({ prototype }, name, broken) {
  const real = prototype[name];
  jest.spyOn(prototype, name).mockImplementation(function (...args) {
    return broken(this, () => real.apply(this, args), ...args);
  });
}

afterEach(() => jest.restoreAllMocks());

test.each([
  [
    'marks are ignored',
    /^order: .* overtook/,
    storm,
    () =>
      replace(HeadReader, 'note', (_reader, real, _lane, { envelopes }) => {
        for (const envelope of envelopes) envelope.marks = {};
        real();
      }),
  ],
  [
    'a task runs whatever is known of its idempotency key',
    /^once: .* second to use/,
    storm,
    () =>
      replace(Claimer, 'add', (_claimer, real, _lease, entries) => {
        for (const entry of entries) entry.known = undefined;
        return real();
      }),
  ],
  [
    'an envelope is completed though its batch failed',
    /^kept: .* no outcome/,
    storm,
    () => replace(Admission, 'settle', (_admission, real) => real().catch(() => undefined)),
  ],
  [
    'a pass is stored though the overlapped pass before it failed',
    /^order: .* overtook/,
    backlog,
    () =>
      replace(Admission, 'admit', (admission, real) => {
        admission.storing = admission.storing.catch(() => undefined);
        return real();
      }),
  ],
  [
    'a type has one slot too many',
    /^limits: .* concurrency/,
    crowd,
    () => replace(Claimer, 'free', (_claimer, real) => real() + 1),
  ],
  [
    'a breaker never opens',
    /^limits: .* breaker/,
    crowd,
    () => replace(Breaker, 'count', () => undefined),
  ],
  [
    "a ledger's job gets no second chance",
    /^innocence: /,
    storm,
    () =>
      replace(Transactions, 'blame', (transactions, real, job) => {
        transactions.triedAgain.defect = job.id;
        real();
      }),
  ],
  [
    'a scheduler sleeps long after an outage',
    /^healing: /,
    storm,
    () =>
      replace(Scheduler, 'pass', ({ ports }, real) =>
        real().catch(() => sleep(ports.clock, 20_000).then(() => 0)),
      ),
  ],
  [
    'a flood is never parked',
    /^fairness: /,
    crowd,
    () => replace(Admission, 'floodedKeys', () => []),
  ],
  [
    'one type may take every slot',
    /^fairness: /,
    crowd,
    () => replace(Slots, 'freeFor', ({ shared, inUse }) => shared - inUse),
  ],
  [
    'a pass throws',
    /^errors: TypeError/,
    storm,
    () =>
      jest.spyOn(ParkedKeys.prototype, 'refresh').mockRejectedValueOnce(new TypeError('Broken')),
  ],
])('if %s, the simulation finds %p', async (_fault, finding, scenario, sabotage) => {
  sabotage();
  const findings = [];
  for (let seed = 1; seed <= MAX_SEEDS && !findings.some((each) => finding.test(each)); seed += 1)
    findings.push(...(await simulate(seed, { scenario })).findings);
  expect(findings).toContainEqual(expect.stringMatching(finding));
});
