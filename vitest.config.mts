import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/nodes/**/*.test.ts'],
    // No test asserts on time, so a busy machine must not fail one.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
