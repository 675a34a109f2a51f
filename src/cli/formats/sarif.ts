// SARIF 2.1.0, for code scanning.
import { isAbsolute, normalize, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Remark } from '../../manifests/read.js';
import type { RuleInfo } from '../../policy/rule.js';
import { rules } from '../../policy/rules/index.js';
import { describeFinding, describeObject, type Report } from '../../report/report.js';
import { version } from '../version.js';

const LEVELS = { deny: 'error', warn: 'warning', off: 'none' };

function locations({ file, line }: Omit<Remark, 'message'>): object[] {
  if (file === undefined) return [];
  const uri = isAbsolute(file)
    ? pathToFileURL(file).href
    : normalize(file).split(sep).map(encodeURIComponent).join('/');
  return [{ physicalLocation: { artifactLocation: { uri }, region: line && { startLine: line } } }];
}

/** In a SARIF message, `[text](target)` is a link and `{0}` is a placeholder, so both are escaped. */
function message(text: string): object {
  return { text: text.replace(/\[([^[\]]*)\](?=\()/g, '\\[$1\\]').replace(/[{}]/g, '$&$&') };
}

function descriptorOf({ id, summary, defaultAction }: RuleInfo): object {
  const effect = defaultAction === 'deny' ? 'denies the object' : 'gives a warning';
  const help = [
    summary,
    "The finding's message names the value at fault and says how to fix it.",
    `To accept a warning on one object, give the object the annotation "runtimefit.dev/allow: ${id}".`,
    `To change the rule for all objects, set "rules.${id}" in the configuration to deny, warn or off.`,
  ];
  return {
    id,
    shortDescription: message(summary),
    fullDescription: message(`${summary} By default, the rule ${id} ${effect}.`),
    help: message(help.join(' ')),
    defaultConfiguration: { level: LEVELS[defaultAction] },
  };
}

function notification(level: string): (remark: Remark) => object {
  return (remark) => ({ level, message: message(remark.message), locations: locations(remark) });
}

export function asSarif({ findings, errors, notes }: Report): string[] {
  const driver = {
    name: 'runtimefit',
    version,
    rules: rules.map(descriptorOf),
  };
  const invocation = {
    executionSuccessful: errors.length === 0,
    toolExecutionNotifications: [...errors.map(notification('error')), ...notes.map(notification('note'))],
  };
  const results = findings.map((finding) => ({
    ruleId: finding.rule,
    level: LEVELS[finding.action],
    message: message(`${describeObject(finding)}: ${describeFinding(finding)}`),
    locations: locations(finding),
  }));
  const log = {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver }, invocations: [invocation], results }],
  };
  return [JSON.stringify(log, undefined, 2)];
}
