const common = {
  roots: ['<rootDir>/test'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
  transformIgnorePatterns: ['/node_modules/', '/dist/'],
};

module.exports = {
  projects: [
    { ...common, displayName: 'unit', testMatch: ['**/*.unit.test.ts'] },
    // Redis and PostgreSQL are started only if a test of this project is run.
    {
      ...common,
      displayName: 'stores',
      testMatch: ['**/*.test.ts', '!**/*.unit.test.ts'],
      globalSetup: './test/support/global-setup.js',
      globalTeardown: './test/support/global-teardown.js',
    },
  ],
  testTimeout: 120_000,
  // Most tests wait on servers rather than compute, so three files run at once even on two cores.
  maxWorkers: 3,
};
