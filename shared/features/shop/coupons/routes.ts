import { z } from 'zod';
import type { Endpoint } from '../../../engine/endpoints/endpoint';
import { endpoint, found, jobEndpoint } from '../../../engine/endpoints/endpoint';
import { identifier } from '../../../platform/input/fields';
import { pageOf, pageQuery } from '../../../platform/input/paging';
import type { Database } from '../../../platform/postgres/connect';
import { couponCode } from './code';
import { changeCoupon, claimCoupon, createCoupon, redeemCoupon } from './operations';
import { findCoupon, listClaims, listClaimsOfUser, listCoupons } from './reads';
import { claimView, couponQuery, couponView, userClaim } from './schemas';

const params = z.strictObject({ code: couponCode });

export function couponEndpoints({ db }: { db: Database }): Endpoint[] {
  return [
    jobEndpoint('post', '/v1/coupons/:code/claims', claimCoupon),
    jobEndpoint('post', '/v1/coupons/:code/redemptions', redeemCoupon),
    jobEndpoint('post', '/v1/coupons', createCoupon),
    jobEndpoint('patch', '/v1/coupons/:code', changeCoupon),
    endpoint({
      method: 'get',
      path: '/v1/coupons',
      summary: 'List or search coupons',
      reply: pageOf(couponView),
      admin: true,
      query: couponQuery,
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
      summary: "List the winners by rank, or one user's claims",
      reply: pageOf(claimView),
      params,
      query: pageQuery.extend({
        userId: identifier.optional().describe("Only this user's claims."),
      }),
      async handle({ params, query }) {
        found(await findCoupon(db, params.code), 'coupon');
        return listClaims(db, params.code, query);
      },
    }),
    endpoint({
      method: 'get',
      path: '/v1/claims',
      summary: "List a user's claims on every coupon",
      admin: true,
      reply: pageOf(userClaim),
      query: pageQuery.extend({ userId: identifier.describe('Whose claims to list.') }),
      handle: ({ query }) => listClaimsOfUser(db, query),
    }),
  ];
}
