import type { JSX } from 'preact';
import type {
  ListedVerification,
  VerificationView,
} from '../../../../../shared/features/verification/reads';
import { jobAttempt } from '../changes/attempt';
import { openForm } from '../changes/form';
import { path, withQuery } from '../data/api';
import { count } from '../data/format';
import { useLive } from '../data/live';
import { Card, Facts, Loaded, Screen } from '../parts/layout';
import { List } from '../parts/list';
import type { Column } from '../parts/table';
import { Table } from '../parts/table';
import { Action, IdLink, Name, NameLink, Status, Time } from '../parts/text';
import { DELIVERY_COLUMNS } from './deliveries/deliveries';

function contactOf(to: string): Pick<VerificationView, 'channel' | 'to'> {
  return { channel: to.includes('@') ? 'email' : 'sms', to };
}

function openLift(to: string): void {
  openForm({
    title: `Lift the limits of ${to}`,
    explanation: 'A code can then be sent to it at once.',
    verb: 'Lift the limits',
    prepare: () =>
      jobAttempt({
        route: 'contacts/lift-limits',
        body: contactOf(to),
        subject: to,
        done: () => `${to} can ask for a code again.`,
      }),
  });
}

function openRelease(to: string): void {
  openForm({
    title: `Release ${to}`,
    explanation: 'It can then sign up again. Its codes and passes end.',
    verb: 'Release',
    danger: true,
    prepare: () =>
      jobAttempt({
        route: 'contacts/release',
        body: contactOf(to),
        subject: to,
        done: () => `${to} can sign up again.`,
      }),
  });
}

const COLUMNS: Column<ListedVerification>[] = [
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

export function RecipientScreen({ id: to }: { id: string }): JSX.Element {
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
      <Card title="Codes">
        <List
          of="codes"
          route={withQuery('verifications', { to })}
          none="No code is on record for this recipient."
          columns={COLUMNS}
          keyOf={({ id }) => id}
        />
      </Card>
    </Screen>
  );
}

function Verification(verification: VerificationView): JSX.Element {
  const { verifiedAt, consumedAt, delivery } = verification;
  return (
    <>
      <Card title="Details">
        <Facts
          of={{
            Recipient: <NameLink screen="recipients" id={verification.to} />,
            Purpose: verification.purpose,
            Sends: verification.sends,
            'Attempts left': verification.attemptsLeft,
            Expires: <Time at={verification.expiresAt} />,
            Passed: verifiedAt && <Time at={verifiedAt} />,
            Consumed: consumedAt && <Time at={consumedAt} />,
          }}
        />
      </Card>
      {delivery && (
        <Card title="Latest delivery">
          <Table columns={DELIVERY_COLUMNS} rows={[delivery]} keyOf={({ id }) => id} />
        </Card>
      )}
    </>
  );
}

export function VerificationScreen({ id }: { id: string }): JSX.Element {
  const live = useLive<VerificationView>(path`verifications/${id}`);
  return (
    <Screen kind="Verification" title={id} badge={live.data && <Status of={live.data.status} />}>
      <Loaded live={live}>{(verification) => <Verification {...verification} />}</Loaded>
    </Screen>
  );
}
