// SARIF 2.1.0, for code scanning.
import { isAbsolute, normalize, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Remark } from '../../manifests/read.js';
import { rules } from '../../policy/rules/index.js';
import { describeFinding, describeIdentity, type Report } from '../../report/report.js';
import { version } from '../version.js';

const LEVELS = { deny: 'error', warn: 'warning' };

function locations({ file, line }: Omit<Remark, 'message'>): object[] {
  if (file === undefined) return [];
  const uri = isAbsolute(file)
    ? pathToFileURL(file).href
    : normalize(file).split(sep).map(encodeURIComponent).join('/');
  return [{ physicalLocation: { artifactLocation: { uri }, region: line && { startLine: line } } }];
}

/** A viewer reads `[text](target)` in a message as a link. */
function message(text: string): object {
  return { text: text.replace(/\[([^[\]]*)\](?=\()/g, '\\[$1\\]') };
}

export function asSarif({ findings, errors }: Report): string[] {
  const driver = {
    name: 'runtimefit',
    version,
    rules: rules.map(({ id, summary, defaultAction }) => ({
      id,
      shortDescription: { text: summary },
      defaultConfiguration: { level: LEVELS[defaultAction] },
    })),
  };
  const invocation = {
    executionSuccessful: errors.length === 0,
    toolExecutionNotifications: errors.map((error) => ({
      level: 'error',
      message: message(error.message),
      locations: locations(error),
    })),
  };
  const results = findings.map((finding) => ({
    ruleId: finding.rule,
    level: LEVELS[finding.action],
    message: message(`${describeIdentity(finding)}: ${describeFinding(finding)}`),
    locations: locations(finding),
  }));
  const log = {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver }, invocations: [invocation], results }],
  };
  return [JSON.stringify(log, undefined, 2)];
}
