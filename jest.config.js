const common = {
  roots: ['<rootDir>/test'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
  transformIgnorePatterns: ['/node_modules/', '/dist/'],
};

// These drive a browser, install the package, or start many servers. `npm test` leaves them out, to keep CI
// under twenty minutes on two cores. `npm run test:all` runs them too.
const LONG = [
  'test/examples/storefront',
  'test/faults/(failover|logical-replication|scaling|topologies)',
  'test/package/tarball',
  'test/services/api/console/(browser|notices|on-call)',
  'test/services/cli/dev',
  'test/services/worker/sale',
];

module.exports = {
  projects: [
    { ...common, displayName: 'unit', testMatch: ['**/*.unit.test.ts'] },
    // Redis and PostgreSQL are started only if a test of this project is run.
    {
      ...common,
      displayName: 'stores',
      testMatch: ['**/*.test.ts', '!**/*.unit.test.ts'],
      testPathIgnorePatterns: process.env.ALL_TESTS ? [] : LONG,
      globalSetup: './test/support/global-setup.js',
      globalTeardown: './test/support/global-teardown.js',
    },
  ],
  testTimeout: 120_000,
  // Most tests wait on servers rather than compute, so two files run at once even on two cores.
  maxWorkers: 2,
};
