import { setFlagsFromString } from 'node:v8';

/**
 * For a command that reads a whole cluster, a page at a time. It keeps little, but while pages stream past, Node.js 24
 * grows the space for new objects to 128 MiB. Collecting more often takes CPU time that is spent waiting for pages anyway.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
}
