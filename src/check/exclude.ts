import { relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { InputError } from '../text/errors.js';
import { quote } from '../text/quote.js';

/** Says whether to leave out a file or folder that was found under `root`. */
export type Exclusion = (path: string, root: string) => boolean;

function withSlashes(path: string): string {
  return path.split(sep).join('/');
}

/** As in .gitignore, a glob without an inner slash matches a name at any depth, and a folder takes its files with it. */
function patternsOf(glob: string): string[] {
  const bare = withSlashes(glob).replace(/\/$/, '');
  if (bare === '' || bare.startsWith('!')) {
    throw new InputError(`--exclude cannot take ${quote(glob)}. Give a glob for what to leave out, such as "test/**"`);
  }
  const anchored = bare.includes('/') ? bare : `**/${bare}`;
  return [anchored, `${anchored}/**`];
}

/** A glob may be written from the current folder or from the folder that is checked, or be an absolute path. */
export function exclusionOf(globs: readonly string[]): Exclusion {
  const patterns = globs.flatMap(patternsOf);
  const matches = picomatch(patterns, { dot: true });
  const anchored = picomatch(
    patterns.filter((pattern) => !pattern.startsWith('**')),
    { dot: true },
  );
  return (path, root) =>
    [relative('.', path), relative(root, path)].some((form) => matches(withSlashes(form))) ||
    anchored(withSlashes(resolve(path)));
}
