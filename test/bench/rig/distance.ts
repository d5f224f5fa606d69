import { Client } from 'pg';
import type { LocalPostgres } from '../../../dist/services/cli/local/postgres';
import type { Scratch } from '../../../dist/services/cli/local/scratch';
import { percentile } from '../load/plan';
import type { Program } from './program';
import { startProgram } from './program';

const WANTED_MS = 1;
const TOLERANCE_MS = 0.25;
const PROBES = 150;
const CORRECTIONS = 3;

export interface Distance extends Program {
  /** Measures what the proxy adds to a round trip. */
  addedMs(): Promise<number>;
}

/** Probes alternate and the slower ones are left out, so a busy moment does not pass for distance. */
async function extraRoundTripMs(farUrl: string, nearUrl: string): Promise<number> {
  const ways = [farUrl, nearUrl].map((url) => ({ client: new Client(url), times: [] as number[] }));
  for (const { client } of ways) await client.connect();
  for (let probe = 0; probe < PROBES; probe += 1) {
    for (const { client, times } of ways) {
      const start = performance.now();
      await client.query('select');
      times.push(performance.now() - start);
    }
  }
  for (const { client } of ways) await client.end();
  const [far, near] = ways.map(({ times }) => percentile(times, 0.25));
  return far - near;
}

export function distanceFaults(addedMs: number | undefined): string[] {
  if (addedMs === undefined || Math.abs(addedMs - WANTED_MS) <= TOLERANCE_MS) return [];
  return [`the proxy added ${addedMs.toFixed(2)} ms`];
}

/** A way to PostgreSQL that is a millisecond longer, the proxy's own hops included. */
export async function startDistance(scratch: Scratch, postgres: LocalPostgres): Promise<Distance> {
  const command = ['rig/delay-proxy.ts', String(postgres.options.port)];
  const proxy = await startProgram(scratch, { name: 'proxy', command });
  const addedMs = () => extraRoundTripMs(postgres.urlVia(proxy.port), postgres.url);
  let holdMs = WANTED_MS;
  for (let round = 0; round < CORRECTIONS; round += 1) {
    // The hops take far less than half of it; a reading that says otherwise is noise.
    holdMs = Math.max(holdMs + WANTED_MS - (await addedMs()), WANTED_MS / 2);
    await proxy.call('hold', holdMs);
  }
  return { ...proxy, addedMs };
}
