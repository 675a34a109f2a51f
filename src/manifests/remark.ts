import { printable } from '../text/quote.js';

/** An error or a note, with the place that it is about. */
export interface Remark {
  readonly message: string;
  readonly file?: string | undefined;
  readonly line?: number | undefined;
}

/**
 * Keeps a CI runner from taking a line of output for a command. GitHub Actions and Azure Pipelines act on `##[` and
 * `##vso[` anywhere in a line. The escape that replaces the second `#` means the same character inside JSON.
 */
export function withoutRunnerCommands(line: string): string {
  return line.replace(/#(?<=##)(?=(?:vso)?\[)/gi, '\\u0023');
}

/** GitHub Actions also acts on a line that starts with `::`, so a file with such a name is shown as `./` and its name. */
export function describeRemark({ file, line, message }: Remark): string {
  const place = [file, line].filter((part) => part !== undefined).join(':');
  const text = printable(place === '' ? message : `${place}: ${message}`);
  return withoutRunnerCommands(/^\s*::/.test(text) ? `./${text}` : text);
}
