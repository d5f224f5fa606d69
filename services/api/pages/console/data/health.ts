import { useEffect, useState } from 'preact/hooks';
import type { LaneStatus } from '../../../../../shared/engine/lanes/status';
import type { DeliveryTrouble } from '../../../../../shared/features/deliveries/schemas';
import type { Overview } from '../../../console/overview';
import { linkTo } from './address';
import { count, moment, plural } from './format';
import { useLive } from './live';

const EVERY_MS = 1000;
const STALE_AFTER_MS = 2500;

export const STRANDED = 'No running worker has its URL or provider';

export interface Trouble {
  tone: 'bad' | 'warn';
  title: string;
  detail?: string;
  href?: string;
}

export interface Health {
  overview?: Overview;
  /** The API has stopped answering, so what is shown may no longer be true. */
  stale: boolean;
  /** Worst first. */
  troubles: Trouble[];
}

function laneTroubles(lanes: LaneStatus[]): Trouble[] {
  const tests: Record<string, (lane: LaneStatus) => unknown> = {
    'waiting for PostgreSQL': ({ breaker }) => breaker && breaker !== 'closed',
    'without an owner': ({ owner }) => !owner,
    paused: ({ paused }) => paused,
  };
  const troubles = Object.entries(tests).flatMap(([state, test]): Trouble[] => {
    const names = lanes.filter(test).map(({ name }) => name);
    if (names.length === 0) return [];
    const all = names.length === lanes.length;
    const title = `${all ? 'All lanes' : plural(names.length, 'lane')} ${state}`;
    return [{ tone: 'warn', title, detail: all ? '' : names.join(', '), href: linkTo('lanes') }];
  });
  const stuck = lanes.flatMap(({ blockedBy }) => blockedBy ?? []);
  return troubles.concat(
    stuck.map(({ key, error, jobId }) => ({
      tone: 'warn',
      title: 'A key is stuck',
      detail: `${key}: ${error}`,
      href: linkTo('jobs', jobId),
    })),
  );
}

function deliveryTrouble(trouble: DeliveryTrouble): Trouble {
  const { kind, target, waiting, givenUp, stranded, error } = trouble;
  const counts = [
    waiting > 0 && `${count(waiting)} waiting`,
    givenUp > 0 && `${count(givenUp)} given up in the last hour`,
  ];
  const reason = stranded ? STRANDED : error;
  return {
    tone: 'warn',
    title: `${{ email: 'Email', sms: 'SMS', webhook: 'Webhooks' }[kind]} not delivered`,
    detail: `${target ? `${target}: ` : ''}${reason} (${counts.filter(Boolean).join(', ')})`,
    href: linkTo('deliveries'),
  };
}

function smsTrouble(until: string): Trouble {
  const detail = `Every code by SMS is refused until ${moment(until)}, unless you raise KEYLANE_SMS_PER_HOUR.`;
  return { tone: 'bad', title: 'The hourly cap on SMS is reached', detail };
}

function troublesOf(overview: Overview): Trouble[] {
  const { lanes, reachesDatabase, workers, seconds, deliveryTroubles, smsCappedUntil } = overview;
  const outages = [
    !lanes && 'Redis is unavailable',
    !reachesDatabase && 'PostgreSQL is unavailable',
    lanes && workers === 0 && 'No worker is running',
  ];
  const failed = seconds.reduce((sum, second) => sum + second.failed, 0);
  const title = `${plural(failed, 'job')} just failed`;
  const failures: Trouble = { tone: 'warn', title, href: linkTo('jobs') };
  return [
    ...outages.flatMap((title): Trouble[] => (title ? [{ tone: 'bad', title }] : [])),
    ...(smsCappedUntil ? [smsTrouble(smsCappedUntil)] : []),
    ...laneTroubles(lanes ?? []),
    ...deliveryTroubles.map(deliveryTrouble),
    ...(failed > 0 ? [failures] : []),
  ];
}

export function useHealth(): Health {
  const { data: overview, error } = useLive<Overview>('overview', EVERY_MS);
  // By a timer of its own, since a request to a server that hangs tells nothing for seconds.
  const [overdue, setOverdue] = useState<{ after?: Overview }>();
  useEffect(() => {
    const timer = setTimeout(() => setOverdue({ after: overview }), STALE_AFTER_MS);
    return () => clearTimeout(timer);
  }, [overview]);
  const stale = error !== undefined || (overdue !== undefined && overdue.after === overview);
  if (!stale) return { overview, stale, troubles: overview ? troublesOf(overview) : [] };
  const why = error?.message ?? 'The API is not answering.';
  const title = overview ? `Stale since ${moment(overview.at)}` : 'No answer';
  return { overview, stale, troubles: [{ tone: 'bad', title, detail: why }] };
}
