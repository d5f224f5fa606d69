import { z } from 'zod';
import { couponCode } from '../../../shared/coupons/code';
import { claimCoupon, createCoupon, redeemCoupon } from '../../../shared/coupons/operations';
import { findCoupon, listClaims, listCoupons } from '../../../shared/coupons/reads';
import { pageQuery } from '../../../shared/input/paging';
import type { ApiContext, Endpoint } from '../http/endpoint';
import { endpoint, found, jobEndpoint } from '../http/endpoint';
import { claimView, couponView, pageOf } from './views';

const params = z.strictObject({ code: couponCode });

export function couponEndpoints(api: ApiContext): Endpoint[] {
  const { db } = api;
  return [
    jobEndpoint(api, 'post', '/v1/coupons/:code/claims', claimCoupon),
    jobEndpoint(api, 'post', '/v1/coupons/:code/redemptions', redeemCoupon),
    jobEndpoint(api, 'post', '/v1/coupons', createCoupon),
    endpoint({
      method: 'get',
      path: '/v1/coupons',
      summary: 'List coupons',
      reply: pageOf(couponView),
      admin: true,
      query: pageQuery,
      handle: ({ query }) => listCoupons(db, query),
    }),
    endpoint({
      method: 'get',
      path: '/v1/coupons/:code',
      summary: "Read a coupon's counts and rules",
      reply: couponView,
      params,
      handle: async ({ params }) => found(await findCoupon(db, params.code), 'coupon'),
    }),
    endpoint({
      method: 'get',
      path: '/v1/coupons/:code/claims',
      summary: 'List the winners, by rank',
      reply: pageOf(claimView),
      params,
      query: pageQuery,
      async handle({ params, query }) {
        found(await findCoupon(db, params.code), 'coupon');
        return listClaims(db, params.code, query);
      },
    }),
  ];
}
