// Reads what a test file printed, and writes it as one line, as TAP, or as a summary of the whole run.
import { dump } from 'js-yaml';
import { Parser } from 'tap-parser';

const MOST_LINES = 40;
const MOST_FAILURES = 5;

const indent = (text) => text.trimEnd().replace(/^/gm, '    ');
const linesOf = (text) => text.trimEnd().split('\n');

function failureOf({ fullname, diag }) {
  const { at, diff, stack, source, ...rest } = diag ?? {};
  const details = [
    at && `at ${at.fileName}:${at.lineNumber}\n`,
    diff ?? source,
    Object.keys(rest).length > 0 && dump(rest, { skipInvalid: true }),
    !diff && stack,
  ];
  return { name: fullname, details: linesOf(details.filter(Boolean).join('')).slice(0, MOST_LINES).join('\n') };
}

/** A file also fails if it crashes, ends early or asserts nothing. */
export function readResult(run) {
  const result = { ...run, passed: 0, skipped: [], failures: [] };
  const parser = new Parser().on('result', (point) => {
    if (point.skip) result.skipped.push(`${point.fullname}: ${point.skip}`);
    else if (point.ok) result.passed++;
    else result.failures.push(failureOf(point));
  });
  parser.end(run.stdout);
  const isComplete = run.exit === 0 && parser.ok && result.passed + result.skipped.length > 0;
  if (!isComplete && result.failures.length === 0) {
    const details = linesOf(run.stderr || run.stdout).slice(-MOST_LINES);
    result.failures.push({
      name: `it did not finish its tests, and ended with ${run.exit}`,
      details: details.join('\n'),
    });
  }
  return result;
}

export function lineOf({ file, failures, seconds }) {
  return `${failures.length > 0 ? 'FAIL' : 'ok  '} ${seconds.toFixed(0).padStart(4)} s  ${file}`;
}

export function asTap({ file, stdout, stderr, failures, seconds }, number) {
  const output = stdout.replace(/^TAP version.*\n/, '') + stderr.replace(/^(?=.)/gm, '# ');
  const verdict = `${failures.length > 0 ? 'not ok' : 'ok'} ${number} - ${file} # time=${seconds.toFixed(1)}s`;
  return `# Subtest: ${file}\n${indent(output)}\n${verdict}`;
}

export function summaryOf(results) {
  const failed = results.filter(({ failures }) => failures.length > 0);
  const sum = (count) => results.reduce((total, result) => total + count(result), 0);
  return [
    ...results.flatMap(({ file, skipped }) => skipped.map((test) => `Skipped in ${file}: ${test}`)),
    ...failed.flatMap(({ file, failures }) =>
      failures.slice(0, MOST_FAILURES).map(({ name, details }) => `\n${file}: ${name}\n${indent(details)}`),
    ),
    '',
    ...failed.map(({ file, failures }) => {
      const more = failures.length > 1 ? `, and ${failures.length - 1} more` : '';
      return `Failed in ${file}: ${linesOf(failures[0].name)[0].slice(0, 160)}${more}`;
    }),
    `${sum(({ passed }) => passed)} passed, ${sum(({ failures }) => failures.length)} failed, ${sum(({ skipped }) => skipped.length)} skipped`,
  ].join('\n');
}
