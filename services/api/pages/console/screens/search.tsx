import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Findings, Match } from '../../../console/search';
import type { Address } from '../data/address';
import { linkTo } from '../data/address';
import { hasFeature, withQuery } from '../data/api';
import { plural } from '../data/format';
import { useLive } from '../data/live';
import { Card, Loaded, Screen } from '../parts/layout';
import type { Column } from '../parts/table';
import { Table } from '../parts/table';
import { Name, Pill } from '../parts/text';

/** A search reads several tables, and what it finds seldom changes. */
const EVERY_MS = 30_000;

const NOT_IN_SHOP =
  'No SKU or coupon code contains it, and no user with an order, a coupon or a place on a waiting list has exactly this id. ';

function linkOf({ kind, id, status }: Match): string {
  if (kind === 'key')
    return linkTo('jobs', undefined, { show: status === 'failed' ? '' : status, key: id });
  return linkTo(kind === 'delivery' ? 'deliveries' : `${kind}s`, id);
}

const COLUMNS: Column<Match>[] = [
  { title: 'Kind', width: 130, cell: ({ kind }) => <Pill tone="plain">{kind}</Pill> },
  {
    title: 'Name',
    kind: 'prose',
    cell: (match) => (
      <a href={linkOf(match)}>
        <Name of={match.id} />
      </a>
    ),
  },
  { title: 'About it', kind: 'prose', cell: ({ summary }) => <Name of={summary} /> },
];

function Results({ matches, notes }: Findings): JSX.Element {
  const [only] = matches.length === 1 && notes.length === 0 ? matches : [];
  useEffect(() => only && location.replace(linkOf(only)), [only]);
  return (
    <Card title={matches.length > 0 ? plural(matches.length, 'match', 'matches') : 'Nothing found'}>
      {notes.map((note) => (
        <p>{note}</p>
      ))}
      {matches.length > 0 ? (
        <Table columns={COLUMNS} rows={matches} keyOf={linkOf} />
      ) : (
        <p class="quiet">
          {hasFeature('shop') && NOT_IN_SHOP}
          You can search for an id or its last eight digits, or for a job's key
          {hasFeature('verification') && ', an email address or a phone number'}.
        </p>
      )}
    </Card>
  );
}

export function SearchScreen({ filter: { q = '' } }: Address): JSX.Element {
  const live = useLive<Findings>(withQuery('search', { q }), EVERY_MS);
  return (
    <Screen kind="Search" title={q}>
      <Loaded live={live}>{(findings) => <Results {...findings} />}</Loaded>
    </Screen>
  );
}
