import type { JSX } from 'preact';
import type { ClaimView, CouponView } from '../../../../../../shared/features/shop/coupons/schemas';
import { linkTo } from '../../data/address';
import { hasFeature, path } from '../../data/api';
import { count } from '../../data/format';
import { useLive } from '../../data/live';
import { Card, Facts, Loaded, Screen } from '../../parts/layout';
import { List } from '../../parts/list';
import { Figures, ruleFacts } from '../../parts/supply';
import type { Column } from '../../parts/table';
import { Action, IdLink, NameLink, Time } from '../../parts/text';
import { ClaimMeter, CouponState } from './coupons';
import { openCouponChange, openSwitch } from './forms';

export const RANK_COLUMN: Column<ClaimView> = {
  title: 'Rank',
  width: 90,
  cell: ({ rank }) => count(rank),
};

export const CLAIM_COLUMNS: Column<ClaimView>[] = [
  { title: 'Claimed', width: 180, cell: ({ claimedAt }) => <Time at={claimedAt} /> },
  { title: 'Redeemed', width: 180, cell: ({ redeemedAt }) => <Time at={redeemedAt} /> },
  {
    title: 'Order',
    width: 110,
    cell: ({ orderId }) => orderId && <IdLink screen="orders" id={orderId} />,
  },
];

const WINNER_COLUMNS: Column<ClaimView>[] = [
  RANK_COLUMN,
  { title: 'User', cell: ({ userId }) => <NameLink screen="users" id={userId} /> },
  ...CLAIM_COLUMNS,
];

function Coupon({ coupon }: { coupon: CouponView }): JSX.Element {
  const { code, available, claimed, redeemed } = coupon;
  return (
    <>
      <div class="halves">
        <Card title="Claims">
          <Figures
            parts={[
              ['plain', available, 'Available'],
              ['accent', redeemed, 'Redeemed'],
              ['cool', claimed - redeemed, 'Unspent'],
            ]}
          />
          <ClaimMeter {...coupon} />
        </Card>
        <Card
          title="Rules"
          actions={
            <Action on={code} run={() => openCouponChange(coupon)}>
              Change
            </Action>
          }
        >
          <Facts of={{ Quantity: count(coupon.quantity), ...ruleFacts(coupon) }} />
        </Card>
      </div>
      <Card
        title="Winners"
        actions={
          hasFeature('admin-trail') && (
            <a href={linkTo('trail', undefined, { key: `coupon:${code}` })}>
              Who changed this coupon
            </a>
          )
        }
      >
        <List
          of="winners"
          route={path`coupons/${code}/claims`}
          none="Nobody has claimed it yet."
          columns={WINNER_COLUMNS}
          keyOf={({ rank }) => rank}
        />
      </Card>
    </>
  );
}

export function CouponScreen({ id }: { id: string }): JSX.Element {
  const live = useLive<CouponView>(path`coupons/${id}`);
  const coupon = live.data;
  return (
    <Screen
      kind="Coupon"
      title={coupon?.code ?? id}
      badge={coupon && <CouponState {...coupon} />}
      actions={
        coupon && (
          <Action on={coupon.code} run={() => openSwitch(coupon)}>
            {coupon.disabled ? 'Switch on' : 'Switch off'}
          </Action>
        )
      }
    >
      <Loaded live={live}>{(coupon) => <Coupon coupon={coupon} />}</Loaded>
    </Screen>
  );
}
