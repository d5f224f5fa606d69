import type { JSX } from 'preact';
import type { MailboxMessage } from '../../../../../shared/features/verification/routes';
import type { Page } from '../../../../../shared/platform/input/paging';
import { useLive } from '../data/live';
import { Card, Loaded, Screen } from '../parts/layout';
import { Name, Time } from '../parts/text';

const MESSAGES_SHOWN = 20;

export function MailboxScreen(): JSX.Element {
  return (
    <Screen title="Mailbox">
      <Loaded live={useLive<Page<MailboxMessage>>('dev/mailbox')}>
        {({ data }) =>
          data.length === 0 ? (
            <p class="card empty">Codes arrive here, and none has been sent yet.</p>
          ) : (
            data.slice(0, MESSAGES_SHOWN).map(({ id, to, subject, text, sentAt }) => (
              <Card key={id} title={to} actions={<Time at={sentAt} />}>
                {subject && (
                  <p>
                    <Name of={subject} />
                  </p>
                )}
                <pre>{text}</pre>
              </Card>
            ))
          )
        }
      </Loaded>
    </Screen>
  );
}
