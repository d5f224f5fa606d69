import { Client } from 'pg';
import type { LocalPostgres } from '../../../dist/services/cli/local/postgres';
import type { Scratch } from '../../../dist/services/cli/local/scratch';
import { percentile } from '../load/plan';
import type { Program } from './program';
import { startProgram } from './program';

const WANTED_MS = 1;
const PROBES = 200;
const CORRECTIONS = 3;

export interface Distance extends Program {
  /** Measures what the proxy adds to the median round trip. */
  addedMs(): Promise<number>;
}

async function roundTripMs(url: string): Promise<number> {
  const client = new Client(url);
  await client.connect();
  const times: number[] = [];
  while (times.length < PROBES) {
    const start = performance.now();
    await client.query('select');
    times.push(performance.now() - start);
  }
  await client.end();
  return percentile(times, 0.5);
}

/** A way to PostgreSQL that is a millisecond longer, the proxy's own hops included. */
export async function startDistance(scratch: Scratch, postgres: LocalPostgres): Promise<Distance> {
  const command = ['rig/delay-proxy.ts', String(postgres.options.port)];
  const proxy = await startProgram(scratch, { name: 'proxy', command });
  const addedMs = async () =>
    (await roundTripMs(postgres.urlVia(proxy.port))) - (await roundTripMs(postgres.url));
  let holdMs = WANTED_MS;
  for (let round = 0; round < CORRECTIONS; round += 1) {
    holdMs = Math.max(holdMs + WANTED_MS - (await addedMs()), 0);
    await proxy.call('hold', holdMs);
  }
  return { ...proxy, addedMs };
}
