import type {
  changeCoupon,
  claimCoupon,
  createCoupon,
  redeemCoupon,
} from '../shared/features/shop/coupons/operations';
import type { adjustStock } from '../shared/features/shop/inventory/adjusting';
import type { checkout, purchase } from '../shared/features/shop/inventory/buying';
import type { countStock } from '../shared/features/shop/inventory/counting';
import type {
  cancelOrder,
  confirmOrder,
  extendOrder,
} from '../shared/features/shop/inventory/holds';
import type { importOrder } from '../shared/features/shop/inventory/past-orders';
import type { returnUnits } from '../shared/features/shop/inventory/returns';
import type {
  addVariant,
  changeItem,
  createItem,
} from '../shared/features/shop/inventory/stocking';
import type {
  clearWaitlist,
  joinWaitlist,
  leaveWaitlist,
} from '../shared/features/shop/waitlist/operations';
import type * as Coupons from './coupons';
import type { Delivery, DeliveryFilter, ResendReceipt } from './deliveries';
import type { AdminChange, EventPage, EventQuery, Replay, Webhook } from './events';
import type * as Stock from './inventory';
import type { AnyRefusal, AnyResult, Cancellation, FailedJob, FinalJob, Job } from './jobs';
import type { Erasure, ErasureRequest } from './erasures';
import type { Lane, ParkedKey } from './lanes';
import type * as OnCall from './on-call';
import type {
  JobMethod,
  JobOptions,
  KeyedOptions,
  ListMethod,
  Method,
  Repeatable,
  WaitOptions,
} from './routes';
import { Routes } from './routes';
import type { InputOf, RefusalOf, ResultOf, WithDates } from './shapes';
import type { CallOptions, ClientOptions } from './transport';
import { Transport } from './transport';
import type * as Codes from './verification';
import type {
  Draw,
  DrawEntry,
  DrawEntryPage,
  WaitlistEntry,
  WaitlistFilter,
  WaitlistPage,
} from './waitlist';
import type { WatchLink, WatchRequest } from './watches';

type User = { userId: Stock.Identifier };
type MethodOf<Defined, Input = InputOf<Defined>> = JobMethod<
  WithDates<Input>,
  ResultOf<Defined>,
  RefusalOf<Defined>
>;

interface ResubmitOptions extends Omit<JobOptions, 'runAt' | 'expiresAt'> {
  /** True also takes a job whose `onFailure` has enqueued jobs, such as a refund. */
  force?: boolean;
}

export interface KeylaneClient {
  purchase: MethodOf<typeof purchase>;
  /** Every line or none. Without `lines` it buys the user's cart. */
  checkout: MethodOf<ReturnType<typeof checkout>>;
  items: {
    create: MethodOf<typeof createItem, Stock.NewItem>;
    change: MethodOf<typeof changeItem>;
    adjust: MethodOf<typeof adjustStock>;
    addVariant: MethodOf<typeof addVariant>;
    count: MethodOf<typeof countStock>;
    get: Method<Stock.Identifier, Stock.Item>;
    seats: Method<Stock.Choice, Stock.SeatMap>;
    list: ListMethod<{ search?: string; archived?: boolean }, Stock.Item>;
  };
  orders: {
    confirm: MethodOf<typeof confirmOrder>;
    cancel: MethodOf<typeof cancelOrder>;
    extend: MethodOf<typeof extendOrder>;
    return: MethodOf<typeof returnUnits>;
    get: Method<string, Stock.Order>;
    list: ListMethod<Stock.OrderFilter, Stock.Order>;
    /** Brings in an order from before Keylane. */
    import: MethodOf<typeof importOrder>;
    /** One page of the orders that changed since `cursor`. Call it again while `hasMore` is true. */
    changes(
      query?: { cursor?: string; limit?: number },
      options?: CallOptions,
    ): Promise<Stock.OrderChangePage>;
  };
  waitlist: {
    join: MethodOf<typeof joinWaitlist>;
    leave: MethodOf<typeof leaveWaitlist>;
    clear: MethodOf<typeof clearWaitlist>;
    get: Method<User & { sku: Stock.Identifier }, WaitlistEntry>;
    list: ListMethod<WaitlistFilter, WaitlistEntry, WaitlistPage>;
    draws: ListMethod<{ sku: Stock.Identifier }, Draw>;
    drawEntries: ListMethod<{ sku: Stock.Identifier; number: number }, DrawEntry, DrawEntryPage>;
  };
  watches: { create: Method<WatchRequest, WatchLink> };
  coupons: {
    create: MethodOf<typeof createCoupon>;
    change: MethodOf<typeof changeCoupon>;
    claim: MethodOf<typeof claimCoupon>;
    redeem: MethodOf<typeof redeemCoupon>;
    get: Method<string, Coupons.Coupon>;
    list: ListMethod<{ search?: string }, Coupons.Coupon>;
    claims: ListMethod<{ code: string } & Partial<User>, Coupons.Claim>;
  };
  carts: {
    add: Method<User & Stock.WantedLine, Stock.Line & Repeatable, KeyedOptions>;
    set: Method<User & Stock.Choice & { quantity: number }, Stock.Line>;
    remove: Method<User & Stock.Choice, void>;
    clear: Method<Stock.Identifier, void>;
    lines: ListMethod<User, Stock.Line>;
  };
  verifications: {
    send: JobMethod<Codes.CodeRequest, Codes.CodeSent, Codes.SendRefusal>;
    check: JobMethod<Codes.CodeCheck, Codes.CodePassed, Codes.CheckRefusal>;
    consume: JobMethod<{ verificationId: string }, Codes.VerificationReceipt, Codes.ConsumeRefusal>;
    get: Method<string, Codes.Verification>;
    list: ListMethod<Codes.VerificationSearch, Codes.ListedVerification>;
  };
  contacts: {
    register: JobMethod<Codes.Recipient, Codes.Contact, never>;
    release: JobMethod<Codes.Recipient, Codes.Contact, never>;
    liftLimits: JobMethod<Codes.LimitLift, Codes.Contact, never>;
    /** What keeps a code from being sent to a recipient, and its refused sends. */
    get: Method<Codes.VerificationSearch, Codes.Standing>;
  };
  events: {
    list(query?: EventQuery, options?: CallOptions): Promise<EventPage>;
  };
  webhooks: {
    list: ListMethod<object, Webhook>;
    replay: Method<Replay, Webhook>;
    /** For an endpoint that no worker has any more. */
    remove: Method<string, void>;
  };
  adminChanges: { list: ListMethod<{ actor?: string; key?: string }, AdminChange> };
  deliveries: {
    list: ListMethod<DeliveryFilter, Delivery>;
    get: Method<string, Delivery>;
    resend: Method<string, Delivery>;
    /** One page of the failed and waiting deliveries. Call it again with `nextCursor` until that is null. */
    resendFailed(from?: { cursor?: string }, options?: CallOptions): Promise<ResendReceipt>;
  };
  jobs: {
    get: Method<string, Job>;
    /** Up to 100. Unknown ids are left out. */
    getMany: Method<string[], Job[]>;
    wait: Method<string, FinalJob>;
    failed: ListMethod<OnCall.JobFilter, FailedJob>;
    parked: ListMethod<OnCall.JobFilter, Job>;
    scheduled: ListMethod<OnCall.JobFilter, Job>;
    count: Method<OnCall.JobFilter & { status: OnCall.JobState }, OnCall.JobCounts>;
    /** The jobs that cannot end. Those that hold up the most come first. */
    stuck: ListMethod<object, OnCall.StuckJob>;
    /** With its input, its resubmission and the stuck job that it waits for. */
    details: Method<string, OnCall.JobDetails>;
    /** Has a queued job recorded as failed, so that its key goes on without it. */
    fail: Method<string, Job>;
    /** Safe to repeat. `cancelled` says whether it came in time. */
    cancel: Method<string, Cancellation & Repeatable, WaitOptions>;
    resubmit: JobMethod<string, AnyResult, AnyRefusal, ResubmitOptions>;
    /** Up to 500 that match. Call it again with `nextCursor` until that is null. */
    resubmitMany: Method<OnCall.ResubmitMany, OnCall.ResubmitManyReceipt>;
    cancelMany: Method<OnCall.CancelMany, OnCall.CancelManyReceipt>;
  };
  schedules: { list: ListMethod<object, OnCall.Schedule> };
  erasures: {
    /** Resolves once it is recorded. Workers then carry it out. */
    create: Method<ErasureRequest, Erasure>;
    get: Method<string, Erasure>;
  };
  lanes: {
    list: ListMethod<object, Lane>;
    /** The keys that have parked jobs. */
    parked: ListMethod<{ stuck?: boolean }, ParkedKey>;
    /** Every lane, unless one is named. */
    pause(lane?: string, options?: CallOptions): Promise<{ lanes: string[] }>;
    resume(lane?: string, options?: CallOptions): Promise<{ lanes: string[] }>;
  };
  /** Gives the method for one of your own operations. `Input` may be `typeof` the operation. */
  operation<Input extends object = object, Result = AnyResult, Refusal = AnyRefusal>(
    name: string,
  ): Input extends { schema: unknown; keys(input: never): unknown }
    ? JobMethod<InputOf<Input>, ResultOf<Input>, RefusalOf<Input>>
    : JobMethod<Input, Result, Refusal>;
  /** These resolve if the API is alive, and if it is taking jobs. */
  health(options?: CallOptions): Promise<{ status: string }>;
  ready(options?: CallOptions): Promise<{ status: string }>;
}

export function createClient(options: ClientOptions): KeylaneClient {
  const routes = new Routes(new Transport(options));
  const steer =
    (verb: string): KeylaneClient['lanes']['pause'] =>
    (lane, options) =>
      routes.byId<typeof lane, { lanes: string[] }>(
        lane === undefined ? `POST /v1/lanes/${verb}` : `POST /v1/lanes/:lane/${verb}`,
      )(lane, options);
  const resubmit = routes.job('POST /v1/jobs/:id/resubmit');
  const consume = routes.job('POST /v1/verifications/:id/consume', 'verification.consume');
  const findJobs = routes.list<{ ids: string }, Job>('GET /v1/jobs');
  const probe = (path: string, options?: CallOptions): Promise<{ status: string }> =>
    routes.plain<object, { status: string }>(`GET /${path}`)({}, options);
  return {
    purchase: routes.job('POST /v1/purchases', 'purchase'),
    checkout: routes.job('POST /v1/checkouts', 'checkout'),
    items: {
      create: routes.job('POST /v1/items', 'item.create'),
      change: routes.job('PATCH /v1/items/:sku', 'item.change'),
      adjust: routes.job('POST /v1/items/:sku/adjustments', 'item.adjust'),
      addVariant: routes.job('POST /v1/items/:sku/variants', 'item.add-variant'),
      count: routes.job('PUT /v1/items/:sku/stock', 'item.count'),
      get: routes.byId('GET /v1/items/:sku'),
      seats: routes.plain('GET /v1/items/:sku/seats'),
      list: routes.list('GET /v1/items'),
    },
    orders: {
      confirm: routes.job('POST /v1/orders/:orderId/confirm', 'order.confirm'),
      cancel: routes.job('POST /v1/orders/:orderId/cancel', 'order.cancel'),
      extend: routes.job('POST /v1/orders/:orderId/extend', 'order.extend'),
      return: routes.job('POST /v1/orders/:orderId/returns', 'order.return'),
      get: routes.byId('GET /v1/orders/:orderId'),
      list: routes.list('GET /v1/orders'),
      import: routes.job('POST /v1/past-orders', 'order.import'),
      changes: routes.plain('GET /v1/orders/changes'),
    },
    waitlist: {
      join: routes.job('POST /v1/items/:sku/waitlist', 'waitlist.join'),
      leave: routes.job('DELETE /v1/items/:sku/waitlist/:userId', 'waitlist.leave'),
      clear: routes.job('POST /v1/items/:sku/waitlist/clear', 'waitlist.clear'),
      get: routes.plain('GET /v1/items/:sku/waitlist/:userId'),
      list: routes.list('GET /v1/items/:sku/waitlist'),
      draws: routes.list('GET /v1/items/:sku/draws'),
      drawEntries: routes.list('GET /v1/items/:sku/draws/:number/entries'),
    },
    watches: { create: routes.plain('POST /v1/watches') },
    coupons: {
      create: routes.job('POST /v1/coupons', 'coupon.create'),
      change: routes.job('PATCH /v1/coupons/:code', 'coupon.change'),
      claim: routes.job('POST /v1/coupons/:code/claims', 'coupon.claim'),
      redeem: routes.job('POST /v1/coupons/:code/redemptions', 'coupon.redeem'),
      get: routes.byId('GET /v1/coupons/:code'),
      list: routes.list('GET /v1/coupons'),
      claims: routes.list('GET /v1/coupons/:code/claims'),
    },
    carts: {
      add: routes.keyed('POST /v1/carts/:userId/items'),
      set: routes.plain('PUT /v1/carts/:userId/items/:sku'),
      remove: routes.plain('DELETE /v1/carts/:userId/items/:sku'),
      clear: routes.byId('DELETE /v1/carts/:userId'),
      lines: routes.list('GET /v1/carts/:userId'),
    },
    verifications: {
      send: routes.job('POST /v1/verifications', 'verification.send'),
      check: routes.job('POST /v1/verifications/check', 'verification.check'),
      consume: ((
        { verificationId: id, ...rest }: { verificationId: string },
        options: JobOptions,
      ) => consume({ ...rest, id }, options)) as KeylaneClient['verifications']['consume'],
      get: routes.byId('GET /v1/verifications/:verificationId'),
      list: routes.list('GET /v1/verifications'),
    },
    contacts: {
      register: routes.job('POST /v1/contacts', 'contact.register'),
      release: routes.job('POST /v1/contacts/release', 'contact.release'),
      liftLimits: routes.job('POST /v1/contacts/lift-limits', 'contact.lift-limits'),
      get: routes.plain('GET /v1/contacts'),
    },
    events: { list: routes.plain('GET /v1/events') },
    webhooks: {
      list: routes.list('GET /v1/webhooks'),
      replay: routes.plain('POST /v1/webhooks/:name/replay'),
      remove: routes.byId('DELETE /v1/webhooks/:name'),
    },
    adminChanges: { list: routes.list('GET /v1/admin-changes') },
    deliveries: {
      list: routes.list('GET /v1/deliveries'),
      get: routes.byId('GET /v1/deliveries/:id'),
      resend: routes.byId('POST /v1/deliveries/:id/resend'),
      resendFailed: routes.plain('POST /v1/deliveries/resend'),
    },
    erasures: {
      create: routes.plain('POST /v1/erasures'),
      get: routes.byId('GET /v1/erasures/:id'),
    },
    jobs: {
      get: routes.byId('GET /v1/jobs/:id'),
      getMany: async (ids, options) => (await findJobs({ ids: ids.join() }, options)).data,
      wait: (id, options) => routes.waitFor(id, options),
      failed: routes.list('GET /v1/jobs', { status: 'failed' }),
      parked: routes.list('GET /v1/jobs', { status: 'parked' }),
      scheduled: routes.list('GET /v1/jobs', { status: 'scheduled' }),
      count: routes.plain('GET /v1/job-counts'),
      stuck: routes.list('GET /v1/stuck-jobs'),
      details: routes.byId('GET /v1/jobs/:id/details'),
      fail: routes.byId('POST /v1/jobs/:id/fail'),
      cancel: (id, options) => routes.cancel(id, options),
      resubmit: ((id: string, { force, ...options }: ResubmitOptions = {}) =>
        resubmit({ id, force }, options)) as JobMethod<string>,
      resubmitMany: routes.plain('POST /v1/jobs/resubmit'),
      cancelMany: routes.plain('POST /v1/jobs/cancel'),
    },
    schedules: { list: routes.list('GET /v1/schedules') },
    lanes: {
      list: routes.list('GET /v1/lanes'),
      parked: routes.list('GET /v1/parked'),
      pause: steer('pause'),
      resume: steer('resume'),
    },
    operation: (name) =>
      routes.job(`POST /v1/operations/${encodeURIComponent(name)}`, name) as never,
    health: (options) => probe('healthz', options),
    ready: (options) => probe('readyz', options),
  };
}
