/** The checkout that this process runs: the baseline, or else this one. */
// eslint-disable-next-line @typescript-eslint/no-require-imports
export const product: typeof import('../../../dist') = require(
  `${process.env.CHECKOUT ?? '../../..'}/dist`,
);
