import type { JSX } from 'preact';
import { perform } from '../changes/notices';
import { linkTo } from '../data/address';
import { hasFeature, post } from '../data/api';
import { count } from '../data/format';
import type { Health, Trouble } from '../data/health';
import { Card, Screen } from '../parts/layout';
import { Action } from '../parts/text';
import { Charts } from './charts';
import { CouponList } from './coupons/coupons';
import { ItemList } from './items/items';
import { LaneState } from './lanes';

const ROWS_SHOWN = 5;

function runSampleSale(): Promise<void> {
  return perform('Sample sale', async () => {
    const { seconds } = await post<{ seconds: number }>('dev/sample-sale');
    return { state: 'done', text: `The sale is open. A crowd buys for ${seconds} seconds.` };
  });
}

function Troubles({ of }: { of: Trouble[] }): JSX.Element {
  return (
    <Card title="Needs attention">
      {of.map(({ tone, title, detail, href }) => (
        <p class={`trouble ${tone}`}>
          {href ? <a href={href}>{title}</a> : <b>{title}</b>}
          <bdi>{detail}</bdi>
        </p>
      ))}
    </Card>
  );
}

export function OverviewScreen({
  health: { overview, troubles },
}: {
  health: Health;
}): JSX.Element {
  return (
    <Screen
      title="Overview"
      actions={
        overview?.dev &&
        hasFeature('shop') && (
          <Action primary run={runSampleSale}>
            Run a sample sale
          </Action>
        )
      }
    >
      {(overview || troubles.length > 0) && (
        <div class="overview">
          {overview && <Charts overview={overview} />}
          {hasFeature('shop') && (
            <div class="stack">
              <Card title="Items" actions={<a href={linkTo('items')}>All items</a>}>
                <ItemList pageSize={ROWS_SHOWN} />
              </Card>
              <Card title="Coupons" actions={<a href={linkTo('coupons')}>All coupons</a>}>
                <CouponList pageSize={ROWS_SHOWN} />
              </Card>
            </div>
          )}
          <div class="stack aside">
            {troubles.length > 0 && <Troubles of={troubles} />}
            <Card title="Lanes" actions={<a href={linkTo('lanes')}>All lanes</a>}>
              <ul class="lanes">
                {overview?.lanes?.map((lane) => (
                  <li key={lane.name}>
                    {lane.name}
                    <span class="quiet">{lane.depth > 0 && `${count(lane.depth)} waiting`}</span>
                    <LaneState {...lane} />
                  </li>
                ))}
              </ul>
            </Card>
          </div>
        </div>
      )}
    </Screen>
  );
}
