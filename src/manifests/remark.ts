import { printable } from '../text/quote.js';

/** An error or a note, with the place that it is about. */
export interface Remark {
  readonly message: string;
  readonly file?: string | undefined;
  readonly line?: number | undefined;
}

/**
 * Keeps a CI runner from taking output for a command. GitHub Actions and Azure Pipelines act on `##[` and `##vso[`
 * anywhere in a line, and GitHub Actions on `::` at its start. Each escape means the same character inside JSON.
 */
export function withoutRunnerCommands(text: string): string {
  return text.replace(/#(?<=##)(?=(?:vso)?\[)/gi, '\\u0023').replace(/^([^\S\r\n]*:):/gm, '$1\\u003a');
}

/** A file whose name starts with `::` is shown as `./` and its name, which needs no escape. */
export function describeRemark({ file, line, message }: Remark): string {
  const place = [file, line].filter((part) => part !== undefined).join(':');
  const text = printable(place === '' ? message : `${place}: ${message}`);
  return withoutRunnerCommands(/^\s*::/.test(text) ? `./${text}` : text);
}
