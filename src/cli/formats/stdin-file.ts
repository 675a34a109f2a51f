// GitHub shows a finding on a file of the repository, and standard input is none.
import { STANDARD_INPUT } from '../../manifests/files.js';
import { displayName, type Remark } from '../../manifests/read.js';

export interface StdinFlags {
  /** The file that standard input was made from. */
  readonly stdinFile?: string;
}

type Place = Omit<Remark, 'message'>;

export function isStdin({ file }: Place): boolean {
  return file === displayName(STANDARD_INPUT);
}

/** The lines of standard input are not those of the file that it was made from, so that file is shown from its top. */
export function fileAndLine(place: Place, stdinFile: string | undefined): Place {
  if (!isStdin(place)) return place;
  return stdinFile === undefined ? {} : { file: stdinFile, line: 1 };
}
