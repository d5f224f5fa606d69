import type { ComponentType, JSX } from 'preact';
import type { Address } from '../data/address';
import { linkTo } from '../data/address';
import { hasFeature } from '../data/api';
import type { Health } from '../data/health';
import { Screen } from '../parts/layout';
import { CouponScreen } from './coupons/coupon';
import { CouponsScreen } from './coupons/coupons';
import { DeliveriesScreen, DeliveryScreen } from './deliveries/deliveries';
import { ItemScreen } from './items/item';
import { ItemsScreen } from './items/items';
import { JobScreen } from './jobs/job';
import { JobsScreen } from './jobs/jobs';
import { LanesScreen } from './lanes';
import { MailboxScreen } from './mailbox';
import { OrderScreen } from './orders/order';
import { OrdersScreen } from './orders/orders';
import { OverviewScreen } from './overview';
import { SearchScreen } from './search';
import { TrailScreen } from './trail';
import { UserScreen } from './user';
import { RecipientScreen, VerificationScreen } from './verification';

interface Section {
  /** The first part of its addresses. */
  name: string;
  /** In the menu. */
  label?: string;
  devOnly?: boolean;
  /** It exists only while the API runs this feature. */
  feature?: string;
  /** At `#/name`. */
  all?: ComponentType<Address & { health: Health }>;
  /** At `#/name/id`. */
  one?: ComponentType<{ id: string }>;
}

const SECTIONS: Section[] = [
  { name: '', label: 'Overview', all: OverviewScreen },
  { name: 'items', feature: 'shop', label: 'Items', all: ItemsScreen, one: ItemScreen },
  { name: 'coupons', feature: 'shop', label: 'Coupons', all: CouponsScreen, one: CouponScreen },
  { name: 'orders', feature: 'shop', label: 'Orders', all: OrdersScreen, one: OrderScreen },
  { name: 'jobs', label: 'Jobs', all: JobsScreen, one: JobScreen },
  {
    name: 'deliveries',
    feature: 'deliveries',
    label: 'Deliveries',
    all: DeliveriesScreen,
    one: DeliveryScreen,
  },
  { name: 'lanes', label: 'Lanes', all: LanesScreen },
  { name: 'trail', feature: 'admin-trail', label: 'Admin trail', all: TrailScreen },
  { name: 'mailbox', feature: 'verification', label: 'Mailbox', all: MailboxScreen, devOnly: true },
  { name: 'search', all: SearchScreen },
  { name: 'users', feature: 'shop', one: UserScreen },
  { name: 'recipients', feature: 'verification', one: RecipientScreen },
  { name: 'verifications', feature: 'verification', one: VerificationScreen },
];

export function sections(): Section[] {
  return SECTIONS.filter(({ feature }) => !feature || hasFeature(feature));
}

export function ScreenAt({ address, health }: { address: Address; health: Health }): JSX.Element {
  const { screen, id } = address;
  const { all: All, one: One } = sections().find(({ name }) => name === screen) ?? {};
  if (id !== undefined && One) return <One key={id} id={id} />;
  if (id === undefined && All) return <All {...address} health={health} />;
  return (
    <Screen title="No such screen">
      <p>
        <a href={linkTo('')}>Go to the overview</a>
      </p>
    </Screen>
  );
}
