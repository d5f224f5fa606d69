import type { Operation } from '../shared/engine/operations/operation';

type TimeField =
  | 'opensAt'
  | 'closesAt'
  | 'entriesCloseAt'
  | 'countedAt'
  | 'createdAt'
  | 'createdFrom'
  | 'createdBefore'
  | 'from';

/** JSON turns a Date into the text that these fields take. */
export type WithDates<Input> = {
  [Field in keyof Input]: Field extends TimeField
    ? Input[Field] | Date
    : Field extends 'presale'
      ? WithDates<Input[Field]>
      : Input[Field];
};

type Parts<Defined> =
  Defined extends Operation<unknown, infer Raw, infer Result, infer Refusal>
    ? { input: Raw; result: Result; refusal: Refusal }
    : never;

export type InputOf<Defined> = Parts<Defined>['input'];
export type ResultOf<Defined> = Parts<Defined>['result'];
export type RefusalOf<Defined> = Parts<Defined>['refusal'];
