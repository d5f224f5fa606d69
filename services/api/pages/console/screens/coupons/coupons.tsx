import type { JSX } from 'preact';
import type { CouponView } from '../../../../../../shared/features/shop/coupons/schemas';
import type { Address } from '../../data/address';
import { withQuery } from '../../data/api';
import { FilterBox, Screen } from '../../parts/layout';
import { List } from '../../parts/list';
import { Left, Meter, SaleState } from '../../parts/supply';
import type { Column } from '../../parts/table';
import { Action, NameLink, Pill } from '../../parts/text';
import { openCouponChange, openNewCoupon } from './forms';

export function CouponState(coupon: CouponView): JSX.Element {
  return coupon.disabled ? <Pill tone="plain">switched off</Pill> : <SaleState {...coupon} />;
}

export function ClaimMeter({ quantity, claimed, redeemed }: CouponView): JSX.Element {
  return (
    <Meter
      total={quantity}
      parts={[
        ['accent', redeemed, 'redeemed'],
        ['cool', claimed - redeemed, 'unspent'],
      ]}
    />
  );
}

const COLUMNS: Column<CouponView>[] = [
  { title: 'Code', kind: 'prose', cell: ({ code }) => <NameLink screen="coupons" id={code} /> },
  { title: 'State', width: 108, cell: (coupon) => <CouponState {...coupon} /> },
  { title: 'Claimed', cell: (coupon) => <ClaimMeter {...coupon} /> },
  {
    title: 'Left',
    kind: 'number',
    width: 150,
    cell: ({ available, quantity }) => <Left available={available} total={quantity} />,
  },
  {
    width: 100,
    cell: (coupon) => (
      <Action on={coupon.code} run={() => openCouponChange(coupon)}>
        Change
      </Action>
    ),
  },
];

export function CouponList({
  search,
  pageSize,
}: {
  search?: string;
  pageSize?: number;
}): JSX.Element {
  return (
    <List
      of="coupons"
      route={withQuery('coupons', { search })}
      none={search ? `No code contains “${search}”.` : 'There are no coupons yet.'}
      pageSize={pageSize}
      columns={COLUMNS}
      keyOf={({ code }) => code}
    />
  );
}

export function CouponsScreen({ filter }: Address): JSX.Element {
  return (
    <Screen
      title="Coupons"
      actions={
        <Action primary run={openNewCoupon}>
          New coupon
        </Action>
      }
    >
      <div class="card">
        <header>
          <FilterBox filter="search" label="Part of a code" />
        </header>
        <CouponList search={filter.search} />
      </div>
    </Screen>
  );
}
