// Readies a fresh clone: installs the packages if the lockfile is newer than they are, then builds.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

function npm(command) {
  const { status } = spawnSync(`npm ${command}`, { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const changed = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changed('node_modules/.package-lock.json') < changed('package-lock.json')) {
  npm('ci --ignore-scripts --include=dev --no-audit --no-fund --loglevel=error');
}
npm('run --silent build');
