// Bundles the command into dist/bin. Loading a few files instead of two hundred makes a small `check` much faster.
import { chmodSync, rmSync } from 'node:fs';
import { buildSync } from 'esbuild';

const outdir = 'dist/bin';
rmSync(outdir, { recursive: true, force: true });
buildSync({
  entryPoints: ['dist/cli/main.js'],
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
});
chmodSync(`${outdir}/main.js`, 0o755);
