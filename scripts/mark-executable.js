// tsc writes no execute bit, and npm sets it only when it installs the package.
import { chmodSync } from 'node:fs';

chmodSync(new URL('../dist/cli/main.js', import.meta.url), 0o755);
