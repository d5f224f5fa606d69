import type { InputOf } from '../../../../../../client/shapes';
import type { adjustStock } from '../../../../../../shared/features/shop/inventory/adjusting';
import type { countStock } from '../../../../../../shared/features/shop/inventory/counting';
import type { ItemView, StockView } from '../../../../../../shared/features/shop/inventory/schemas';
import type {
  addVariant,
  changeItem,
  createItem,
} from '../../../../../../shared/features/shop/inventory/stocking';
import type { Attempt } from '../../changes/attempt';
import { jobAttempt } from '../../changes/attempt';
import type { Field } from '../../changes/fields';
import { choice, optional, variants, text, time, whole } from '../../changes/fields';
import { openForm } from '../../changes/form';
import { get, path } from '../../data/api';
import { now } from '../../data/clock';
import { count, plural, unitName } from '../../data/format';
import { isUnchanged, NOTHING_CHANGED, windowFields } from '../../parts/supply';
import { afterQueuedChanges } from '../queued-changes';

/** The body of an operation's route, whose path has the SKU. */
type BodyOf<Operation> = Omit<InputOf<Operation>, 'sku'>;

function ruleFields(item?: ItemView): ReturnType<typeof windowFields> & {
  perUserLimit: Field<number | null | undefined>;
  limitGroup: Field<string | null | undefined>;
} {
  const hint = "Items of a group count a buyer's units together.";
  return {
    perUserLimit: optional(whole('Limit per user', item?.perUserLimit, { placeholder: 'None' })),
    limitGroup: optional(text('Limit group', item?.limitGroup, { placeholder: 'None', hint })),
    ...windowFields(item),
  };
}

function variantField({ variants }: ItemView): Field<string | undefined> {
  return choice(
    'Variant',
    variants?.map(({ name }) => name),
  );
}

/** A job's result has the stock before any of it was offered to those who wait, so it is read again. */
async function stockText(before: StockView, item: ItemView): Promise<string> {
  const latest = await get<ItemView>(path`items/${before.sku}`);
  const stockIn = (each: ItemView): Pick<ItemView, 'available' | 'held' | 'waiting'> =>
    each.variants?.find(({ name }) => name === before.variant) ?? each;
  const { available, held, waiting } = stockIn(latest);
  const offered = Math.min(before.available - available, held - before.held);
  const wasAwaited = Boolean(waiting ?? stockIn(item).waiting);
  return [
    wasAwaited && offered > 0 && `${count(offered)} offered to the waiting list.`,
    `${unitName(before)} now has ${count(available)} available.`,
    waiting && `${plural(waiting, 'person still waits', 'people still wait')}.`,
  ]
    .filter(Boolean)
    .join(' ');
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
      stock: optional(whole('Stock', undefined, { hint: 'Or add variants, each with its own.' })),
      variants: variants('Variants'),
      ...ruleFields(),
    },
    prepare({ stock, ...item }) {
      if ((stock == null) === !item.variants) return 'Give either Stock or variants, and not both.';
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

export async function openRules(shown: ItemView): Promise<void> {
  const { sku } = shown;
  const [item, note] = await afterQueuedChanges(shown, { key: `item:${sku}`, type: 'item.change' });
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

export function openRestock(item: ItemView): void {
  const { sku } = item;
  openForm({
    title: `Restock ${sku}`,
    verb: 'Apply',
    fields: {
      variant: variantField(item),
      delta: whole('Units to add', undefined, { wide: true, hint: 'A negative number removes.' }),
    },
    prepare: (body) =>
      jobAttempt({
        route: path`items/${sku}/adjustments`,
        body: body satisfies BodyOf<typeof adjustStock>,
        subject: unitName({ sku, variant: body.variant }),
        done: () =>
          `${body.delta > 0 ? 'Added' : 'Removed'} ${plural(Math.abs(body.delta), 'unit')}.`,
        sequel: (stock: StockView) => stockText(stock, item),
      }),
  });
}

export function openCount(item: ItemView): void {
  const { sku } = item;
  openForm({
    title: `Record a count of ${sku}`,
    explanation: 'What has been sold or returned since the count is allowed for.',
    verb: 'Record',
    fields: {
      variant: variantField(item),
      unsold: whole('Unsold units', undefined, { hint: 'Held units included.' }),
      countedAt: time('Counted at', new Date(now()).toISOString()),
    },
    prepare: (body) =>
      jobAttempt({
        method: 'PUT',
        route: path`items/${sku}/stock`,
        body: body satisfies BodyOf<typeof countStock>,
        subject: unitName({ sku, variant: body.variant }),
        done: () => 'The count is recorded.',
        sequel: (stock: StockView) => stockText(stock, item),
      }),
  });
}

export function openNewVariant({ sku }: ItemView): void {
  openForm({
    title: `Add a variant to ${sku}`,
    verb: 'Add',
    fields: { name: text('Variant'), stock: whole('Stock') },
    prepare(body) {
      const subject = unitName({ sku, variant: body.name });
      return jobAttempt({
        route: path`items/${sku}/variants`,
        body: body satisfies BodyOf<typeof addVariant>,
        subject,
        done: () => `Added ${subject}.`,
      });
    },
  });
}
