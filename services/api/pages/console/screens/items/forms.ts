import type { InputOf } from '../../../../../../client/shapes';
import type { ItemView } from '../../../../../../shared/features/shop/inventory/schemas';
import type {
  addVariant,
  changeItem,
  createItem,
} from '../../../../../../shared/features/shop/inventory/stocking';
import type { Attempt } from '../../changes/attempt';
import { jobAttempt } from '../../changes/attempt';
import type { Field } from '../../changes/fields';
import { optional, variants, text, time, whole } from '../../changes/fields';
import { openForm } from '../../changes/form';
import { seatRows } from '../../changes/seat-fields';
import { path } from '../../data/api';
import { unitName } from '../../data/format';
import { isUnchanged, NOTHING_CHANGED, windowFields } from '../../parts/supply';
import { afterQueuedChanges } from '../queued-changes';

/** The body of an operation's route, whose path has the SKU. */
export type BodyOf<Operation> = Omit<InputOf<Operation>, 'sku'>;

function ruleFields(item?: ItemView): ReturnType<typeof windowFields> & {
  perUserLimit: Field<number | null | undefined>;
  limitGroup: Field<string | null | undefined>;
  capacity: Field<number | null | undefined>;
  entriesCloseAt: Field<string | null | undefined>;
} {
  const hint = "Items of a group count a buyer's units together.";
  return {
    perUserLimit: optional(whole('Limit per user', item?.perUserLimit, { placeholder: 'None' })),
    limitGroup: optional(text('Limit group', item?.limitGroup, { placeholder: 'None', hint })),
    ...windowFields(item),
    capacity: optional(
      whole('Capacity', item?.capacity, {
        placeholder: 'None',
        hint: 'The most that may be held or sold, over all variants.',
      }),
    ),
    entriesCloseAt: optional(time('Waiting list closes', item?.entriesCloseAt)),
  };
}

function change(sku: string, body: BodyOf<typeof changeItem>, done: string): Attempt {
  return jobAttempt({
    method: 'PATCH',
    route: path`items/${sku}`,
    body,
    subject: sku,
    done: () => done,
  });
}

export function openNewItem(): void {
  openForm({
    title: 'New item',
    verb: 'Create',
    fields: {
      sku: text('SKU'),
      stock: optional(
        whole('Stock', undefined, { hint: 'Or give rows of seats, or add variants.' }),
      ),
      rows: seatRows('Rows of seats'),
      variants: variants('Variants'),
      ...ruleFields(),
    },
    prepare({ stock, ...item }) {
      const given = [stock, item.rows, item.variants].filter((each) => each != null);
      if (given.length !== 1) return 'Give just one of Stock, Rows of seats and variants.';
      const body: InputOf<typeof createItem> = { ...item, stock: stock ?? undefined };
      return jobAttempt({
        route: 'items',
        body,
        subject: item.sku,
        done: () => `Created ${item.sku}.`,
      });
    },
  });
}

export function withQueuedRules(item: ItemView): Promise<[item: ItemView, note: string]> {
  return afterQueuedChanges(item, { key: `item:${item.sku}`, type: 'item.change' });
}

export async function openRules(shown: ItemView): Promise<void> {
  const { sku } = shown;
  const [item, note] = await withQueuedRules(shown);
  openForm({
    title: `Change the rules of ${sku}`,
    explanation: `Empty a field to drop its rule. ${note}`,
    verb: 'Save',
    fields: ruleFields(item),
    prepare: (rules) =>
      isUnchanged(rules) ? NOTHING_CHANGED : change(sku, rules, `${sku} has its new rules.`),
  });
}

export function openArchive({ sku, archived }: ItemView): void {
  const verb = archived ? 'Restore' : 'Archive';
  openForm({
    title: `${verb} ${sku}`,
    explanation: archived
      ? 'It goes back on sale, under its rules.'
      : 'It can no longer be bought. Its orders stay, and you can restore it.',
    verb,
    prepare: () => change(sku, { archived: !archived }, `${verb}d ${sku}.`),
  });
}

export function openNewVariant({ sku }: ItemView): void {
  openForm({
    title: `Add a variant to ${sku}`,
    verb: 'Add',
    fields: {
      name: text('Variant'),
      stock: optional(whole('Stock')),
      rows: seatRows('Rows of seats'),
    },
    prepare({ name, stock, rows }) {
      if ((stock == null) === !rows) return 'Give either Stock or Rows of seats, and not both.';
      const body = { name, stock: stock ?? undefined, rows };
      const subject = unitName({ sku, variant: name });
      return jobAttempt({
        route: path`items/${sku}/variants`,
        body: body satisfies BodyOf<typeof addVariant>,
        subject,
        done: () => `Added ${subject}.`,
      });
    },
  });
}
