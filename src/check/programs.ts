// Runs Helm, kubectl and git.
import { execFile, type ExecFileException } from 'node:child_process';
import { LARGEST_FILE } from '../manifests/files.js';
import { InputError, causeOf, codeOf } from '../text/errors.js';
import { clip } from '../text/quote.js';

const TIME_LIMIT_SECONDS = 120;
/** With Go's defaults, Helm spends a third of its short life collecting garbage. The user's own settings come first. */
const GO_SETTINGS = { GOGC: '400', GOMEMLIMIT: '1GiB' };

/** The program ran and failed, which says something about its input. A program that is not installed does not. */
export class ProgramFailure extends InputError {}

function whyFailed(error: ExecFileException, stderr: string): string {
  if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') return 'its output is over 64 MiB, which is the limit';
  if (error.killed) return `it did not finish in ${TIME_LIMIT_SECONDS} s`;
  // Helm and kubectl print their warnings before the error.
  const said = stderr.slice(Math.max(0, stderr.search(/^error:/im))).replace(/^error:|Use --debug flag.*/gi, '');
  return clip(said.replace(/\s+/g, ' ').trim(), 500) || `it ended with ${error.signal ?? String(error.code)}`;
}

/** Returns the program's standard output. */
export function outputOf(program: string, args: readonly string[], input = ''): Promise<string> {
  const options = {
    maxBuffer: LARGEST_FILE,
    timeout: TIME_LIMIT_SECONDS * 1000,
    env: { ...GO_SETTINGS, ...process.env },
  };
  const failed = `\`${program} ${args[0] ?? ''}\` failed`;
  return new Promise((succeed, fail) => {
    try {
      const { stdin } = execFile(program, args, options, (error, stdout, stderr) => {
        if (!error) succeed(stdout);
        else if (error.code !== 'ENOENT') fail(new ProgramFailure(`${failed}: ${whyFailed(error, stderr)}`));
        else fail(new InputError(`${failed}: ${program} is not on PATH. Install it, or leave out --render`));
      });
      // A program that fails early does not read its input, and its own message is the one to report.
      stdin?.on('error', () => undefined).end(input);
    } catch (error) {
      // The system refuses an argument that is too long, or that holds a NUL character.
      fail(new ProgramFailure(`${failed}: it could not be given its arguments (${codeOf(error) ?? causeOf(error)})`));
    }
  });
}
