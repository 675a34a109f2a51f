// Prepares a clone. It installs the packages if the lockfile is newer than they are, and then builds.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

function npm(command) {
  const { status } = spawnSync(`npm ${command}`, { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const changed = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

const installed = changed('node_modules/.package-lock.json');

// `npm install --global` of a git URL, which pre-commit runs, prepares the clone without installing its packages.
if (process.argv.includes('--if-absent') ? installed === 0 : installed < changed('package-lock.json')) {
  npm('ci --global=false --ignore-scripts --include=dev --no-audit --no-fund --loglevel=error');
}
npm('run --silent build');
npm('run --silent bundle');
