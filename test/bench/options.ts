import { existsSync } from 'node:fs';
import path from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import type { ContenderName } from './contenders/roster';
import { CONTENDERS } from './contenders/roster';
import { binOf } from './rig/program';
import type { WorkloadName } from './workloads';
import { WORKLOADS } from './workloads';
import type { Terms } from './workloads/workload';

export interface Options extends Terms {
  only: WorkloadName[];
  contenders?: ContenderName[];
  runs: number;
  out: string;
  cpuProf?: boolean;
  baseline?: string;
}

const NAMES = Object.keys(WORKLOADS) as WorkloadName[];
const OPTIONAL = NAMES.filter((name) => WORKLOADS[name].optional);
const FULL = {
  only: NAMES.filter((name) => !OPTIONAL.includes(name)),
  runs: 3,
  seconds: 2,
  scale: 1,
};
const QUICK = { only: ['hot', 'sellout'], runs: 1, seconds: 1.5, scale: 0.1 };

function namesIn(table: object) {
  return (text: string): string[] => {
    const names = text
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean);
    if (names.length > 0 && names.every((name) => Object.hasOwn(table, name))) return names;
    throw new InvalidArgumentError(`Choose from: ${Object.keys(table).join(', ')}.`);
  };
}

function between(min: number, max: number, whole = false) {
  return (text: string): number => {
    const value = Number(text);
    if (value >= min && value <= max && (!whole || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(`Give a ${whole ? 'whole ' : ''}number from ${min} to ${max}.`);
  };
}

function builtCheckout(folder: string): string {
  if (existsSync(binOf(folder))) return path.resolve(folder);
  throw new InvalidArgumentError('Give a checkout of Keylane in which `npm run build` has run.');
}

export function readOptions(): Options {
  const given = new Command('npm run bench --')
    .description('Compare Keylane with locks and queues, on stores that this command starts.')
    .option('--quick', 'one short run of the hot key and the sell-out, in about two minutes')
    .option(
      '--only <workloads>',
      `${FULL.only.join(', ')}; and only when named: ${OPTIONAL.join(', ')}`,
      namesIn(WORKLOADS),
    )
    .option('--contenders <names>', Object.keys(CONTENDERS).join(', '), namesIn(CONTENDERS))
    .option('--runs <count>', `runs of each row (default: ${FULL.runs})`, between(1, 100, true))
    .option('--seconds <number>', `length of a run (default: ${FULL.seconds})`, between(0.1, 120))
    .option('--scale <share>', 'shrinks the counts of queued and stored jobs', between(0.001, 1))
    .option('--out <folder>', 'for results; merged with those already there', 'bench-results')
    .option(
      '--baseline <folder>',
      'a built checkout of Keylane, run in turn with this one',
      builtCheckout,
    )
    .option('--cpu-prof', 'write a CPU profile of each server process to <folder>/profiles')
    .parse()
    .opts();
  return { ...(given.quick ? QUICK : FULL), ...given } as Options;
}
