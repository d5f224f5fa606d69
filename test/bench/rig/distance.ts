import { Client } from 'pg';
import type { LocalPostgres } from '../../../dist/services/cli/local/postgres';
import type { Scratch } from '../../../dist/services/cli/local/scratch';
import { extraMs } from './probe';
import type { Program } from './program';
import { startProgram } from './program';

const WANTED_MS = 1;
const TOLERANCE_MS = 0.25;
const CORRECTIONS = 3;

export interface Distance extends Program {
  /** Measures what the proxy adds to a round trip. */
  addedMs(): Promise<number>;
}

async function extraRoundTripMs(farUrl: string, nearUrl: string): Promise<number> {
  const clients = [farUrl, nearUrl].map((url) => new Client(url));
  for (const client of clients) await client.connect();
  const ms = await extraMs(...clients.map((client) => () => client.query('select')));
  for (const client of clients) await client.end();
  return ms;
}

export function distanceFaults(addedMs: number): string[] {
  if (Math.abs(addedMs - WANTED_MS) <= TOLERANCE_MS) return [];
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
