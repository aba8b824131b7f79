import { defineConfig } from 'vitest/config';

/** These replace modules, and so need a module graph of their own. */
const MOCKING_TESTS = [
  'test/cross-check.test.ts',
  'test/factorization/nearest.test.ts',
  'test/formats/hot-path.test.ts',
  'test/random-tuning.test.ts',
];

const sharedOptions = { setupFiles: 'test/support/seed.ts', testTimeout: 120_000 };

export default defineConfig({
  test: {
    globalSetup: 'test/support/build.ts',
    maxWorkers: 2,
    projects: [
      { test: { ...sharedOptions, name: 'isolated', include: MOCKING_TESTS } },
      {
        test: {
          ...sharedOptions,
          name: 'shared',
          include: ['test/**/*.test.ts'],
          exclude: MOCKING_TESTS,
          // Each worker loads and compiles the sources once. Vite's runner would make every imported name a getter.
          isolate: false,
          experimental: { viteModuleRunner: false },
        },
      },
    ],
  },
});
