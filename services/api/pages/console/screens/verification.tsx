import type { JSX } from 'preact';
import type { VerificationView } from '../../../../../shared/features/verification/reads';
import { path } from '../data/api';
import { useLive } from '../data/live';
import { Card, Facts, Loaded, Screen } from '../parts/layout';
import { Table } from '../parts/table';
import { NameLink, Status, Time } from '../parts/text';
import { DELIVERY_COLUMNS } from './deliveries/deliveries';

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
