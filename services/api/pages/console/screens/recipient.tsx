import type { JSX } from 'preact';
import type { ListedVerification } from '../../../../../shared/features/verification/reads';
import type { Standing } from '../../../../../shared/features/verification/standing';
import type { Attempt } from '../changes/attempt';
import { jobAttempt } from '../changes/attempt';
import { openForm } from '../changes/form';
import { get, withQuery } from '../data/api';
import { count, moment } from '../data/format';
import { useLive } from '../data/live';
import { Card, Loaded, Screen } from '../parts/layout';
import { List } from '../parts/list';
import type { Column } from '../parts/table';
import { Table } from '../parts/table';
import { Action, IdLink, Name, Status, Time } from '../parts/text';

type Block = Standing['blocks'][number];
type Refusal = Standing['refusals'][number];

const REASONS = {
  already_registered: 'It is registered, so it cannot sign up until you release it',
  already_verified: 'It has passed a sign-up that is not yet consumed',
  cooldown: 'A code was sent a moment ago',
  too_many_attempts: 'Too many wrong codes were tried',
  too_many_sends: 'Too many codes were sent',
};

const LIMITS = {
  recipient: 'Its own hourly limit is reached',
  requester: 'The hourly limit of its requester is reached',
  deployment: 'The hourly cap on all SMS is reached',
};

function causeText({ reason, scope }: Block | Refusal): string {
  return scope ? LIMITS[scope] : REASONS[reason];
}

function blockText(block: Block): string {
  return `${causeText(block)}${block.until ? `, until ${moment(block.until)}` : ''}.`;
}

const standingRoute = (to: string): string => withQuery('contacts', { to });

/** Its notice says whether the recipient can have a code now, which the change alone does not show. */
function unblocking(route: string, to: string, done: string): Attempt {
  return jobAttempt({
    route,
    body: { channel: to.includes('@') ? 'email' : 'sms', to },
    subject: to,
    done: () => done,
    async sequel() {
      const { blocks } = await get<Standing>(standingRoute(to));
      if (blocks.length === 0) return `${to} can ask for a code again.`;
      return `It is still blocked. ${blocks.map(blockText).join(' ')}`;
    },
  });
}

function openLift(to: string): void {
  openForm({
    title: `Lift the limits of ${to}`,
    explanation: 'Its own hourly limit, its cooldown and a locked code then no longer count.',
    verb: 'Lift the limits',
    prepare: () => unblocking('contacts/lift-limits', to, 'Its own limits are lifted.'),
  });
}

function openRelease(to: string): void {
  openForm({
    title: `Release ${to}`,
    explanation: 'It is no longer registered. Its codes and passes end.',
    verb: 'Release',
    danger: true,
    prepare: () => unblocking('contacts/release', to, 'It is released.'),
  });
}

const CODE_COLUMNS: Column<ListedVerification>[] = [
  {
    title: 'Verification',
    width: 110,
    cell: ({ id }) => <IdLink screen="verifications" id={id} />,
  },
  { title: 'Status', width: 104, cell: ({ status }) => <Status of={status} /> },
  { title: 'Purpose', width: 130, cell: ({ purpose }) => <Name of={purpose} /> },
  { title: 'Sends', width: 70, cell: ({ sends }) => count(sends) },
  {
    title: 'Latest delivery',
    kind: 'prose',
    cell: ({ delivery }) =>
      delivery && (
        <>
          <Status of={delivery.status} /> {delivery.error}
        </>
      ),
  },
  { title: 'Expires', width: 150, cell: ({ expiresAt }) => <Time at={expiresAt} /> },
];

const REFUSAL_COLUMNS: Column<Refusal>[] = [
  { title: 'Why', kind: 'prose', cell: causeText },
  { title: 'Sends', kind: 'number', width: 70, cell: ({ sends }) => count(sends) },
  { title: 'Latest', width: 120, cell: ({ lastAt }) => <Time at={lastAt} /> },
];

function StandingCards({ blocks, refusals }: Standing): JSX.Element {
  return (
    <div class="halves">
      <Card title="What blocks it now">
        {blocks.map((block) => (
          <p class="trouble warn">{blockText(block)}</p>
        ))}
        {blocks.length === 0 && <p class="empty">Nothing. It can ask for a code.</p>}
      </Card>
      <Card title="Refused sends">
        {refusals.length > 0 ? (
          <Table columns={REFUSAL_COLUMNS} rows={refusals} keyOf={causeText} />
        ) : (
          <p class="empty">None in the last hour.</p>
        )}
      </Card>
    </div>
  );
}

export function RecipientScreen({ id: to }: { id: string }): JSX.Element {
  const standing = useLive<Standing>(standingRoute(to));
  const actions = (
    <>
      <Action run={() => openLift(to)}>Lift the limits</Action>
      <Action on={to} run={() => openRelease(to)}>
        Release
      </Action>
    </>
  );
  return (
    <Screen kind="Recipient" title={to} actions={actions}>
      <Loaded live={standing}>{(read) => <StandingCards {...read} />}</Loaded>
      <Card title="Codes">
        <List
          of="codes"
          route={withQuery('verifications', { to })}
          none="No code is on record for this recipient."
          columns={CODE_COLUMNS}
          keyOf={({ id }) => id}
        />
      </Card>
    </Screen>
  );
}
