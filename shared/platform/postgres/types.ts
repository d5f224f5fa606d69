import type { CustomTypesConfig } from 'pg';
import { parseArray } from './insides';

type Parser = (text: string) => unknown;

const asText: Parser = (text) => text;

function parseTime(text: string): Date | number {
  if (text.endsWith('infinity')) return text === 'infinity' ? Infinity : -Infinity;
  const time = new Date(/^\d{4,}-/.test(text) ? text : NaN);
  if (Number.isNaN(time.getTime())) throw new Error(`PostgreSQL wrote a time as "${text}"`);
  return time;
}

/** By the OID of the type, and of its array. Any other type stays text, as bigint does. */
const TYPES: [oid: number, arrayOid: number, parse: Parser][] = [
  [16, 1000, (text) => text === 't'],
  [20, 1016, asText],
  [21, 1005, Number],
  [23, 1007, Number],
  [25, 1009, asText],
  [114, 199, JSON.parse],
  [700, 1021, Number],
  [701, 1022, Number],
  [1184, 1185, parseTime],
  [2950, 2951, asText],
  [3802, 3807, JSON.parse],
];

const PARSERS = new Map(
  TYPES.flatMap(([oid, arrayOid, parse]) => [
    [oid, parse],
    [arrayOid, (text: string) => parseArray(text, parse)],
  ]),
);

/** For Keylane's own statements. pg's parsers belong to the whole process, which may change them. */
export function parserOf(oid: number): Parser {
  return PARSERS.get(oid) ?? asText;
}

export const OWN_TYPES: CustomTypesConfig = { getTypeParser: parserOf };

/**
 * The options for a query whose rows Keylane reads. `isoTimes` tells `PostgresClient` to have the
 * server write times in ISO.
 */
export const OWN_READ = { types: OWN_TYPES, isoTimes: true };
