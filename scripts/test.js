// Finds or installs the real parts that the tests run against, then runs tap. Arguments go to tap.
import { spawnSync } from 'node:child_process';
import { delimiter } from 'node:path';
import { provideTools } from './tools.js';

const { path, missing } = provideTools();
const warning = `
!!! NOT FOUND: ${missing.join(', ')}
!!! The tests that need them are SKIPPED. See docs/development.md for how to get them.
`;
if (missing.length > 0) {
  console.error(warning);
  if (process.env.CI) process.exit(1);
}
const { status } = spawnSync('tap', process.argv.slice(2), {
  stdio: 'inherit',
  env: { ...process.env, PATH: ['node_modules/.bin', path].join(delimiter) },
});
if (missing.length > 0) console.error(warning);
process.exitCode = status ?? 1;
