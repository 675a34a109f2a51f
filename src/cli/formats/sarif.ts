// SARIF 2.1.0, for code scanning.
import { isAbsolute, normalize, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Change, changeOf } from '../../fix/revision.js';
import { describeEdit } from '../../kube/edit.js';
import type { Remark } from '../../manifests/read.js';
import type { RuleInfo } from '../../policy/rule.js';
import { rules } from '../../policy/rules/index.js';
import { describeFinding, describeObject, type Report, type ReportedFinding } from '../../report/report.js';
import { version } from '../version.js';
import { fileAndLine, isStdin, type StdinFlags } from './stdin-file.js';

const LEVELS = { deny: 'error', warn: 'warning', off: 'none' };

export interface SarifOptions extends StdinFlags {
  /** Finds the text that edits change. The caller loads it, since no other format needs its libraries. */
  readonly changeOf?: typeof changeOf | undefined;
}

function artifactLocation(file: string): object {
  return {
    uri: isAbsolute(file) ? pathToFileURL(file).href : normalize(file).split(sep).map(encodeURIComponent).join('/'),
  };
}

/** Code scanning refuses a result without a file, so standard input that has none is given the name `stdin`. */
function locations(place: Omit<Remark, 'message'>, { stdinFile }: StdinFlags): object[] {
  const isUnnamed = isStdin(place) && stdinFile === undefined;
  const { file, line } = isUnnamed ? { file: 'stdin', line: place.line } : fileAndLine(place, stdinFile);
  if (file === undefined) return [];
  return [{ physicalLocation: { artifactLocation: artifactLocation(file), region: line && { startLine: line } } }];
}

/** Turns positions in files into regions. Columns count UTF-16 code units from 1, without a byte order mark. */
class Regions {
  readonly #lineStarts = new Map<string, number[]>();

  of({ manifest: { file }, place }: Change, start: number, end: number): object {
    const starts = this.#lineStarts.get(file) ?? [
      0,
      ...Array.from(place.fileText.matchAll(/\r\n|\r|\n/g), (found) => found.index + found[0].length),
    ];
    this.#lineStarts.set(file, starts);
    const [startLine, startColumn] = lineAndColumn(starts, start);
    const [endLine, endColumn] = lineAndColumn(starts, end);
    return { startLine, startColumn, endLine, endColumn };
  }
}

function lineAndColumn(lineStarts: readonly number[], position: number): [number, number] {
  let [low, high] = [0, lineStarts.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((lineStarts[middle] ?? 0) <= position) low = middle;
    else high = middle;
  }
  return [low + 1, position - (lineStarts[low] ?? 0) + 1];
}

function fixesOf({ manifest, edits }: ReportedFinding, options: SarifOptions, regions: Regions): object[] | undefined {
  const change = manifest && edits && options.changeOf?.(manifest, edits);
  if (typeof change !== 'object') return undefined;
  const replacements = change.splices.map(({ start, end, text }) => ({
    deletedRegion: regions.of(change, start, end),
    insertedContent: { text },
  }));
  return [
    {
      description: message(change.edits.map(describeEdit).join('. ')),
      artifactChanges: [{ artifactLocation: artifactLocation(change.manifest.file), replacements }],
    },
  ];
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

function notification(level: string, options: SarifOptions): (remark: Remark) => object {
  return (remark) => ({ level, message: message(remark.message), locations: locations(remark, options) });
}

export function asSarif({ findings, errors, notes }: Report, options: SarifOptions): string[] {
  const driver = {
    name: 'runtimefit',
    version,
    rules: rules.map(descriptorOf),
  };
  const invocation = {
    executionSuccessful: errors.length === 0,
    toolExecutionNotifications: [
      ...errors.map(notification('error', options)),
      ...notes.map(notification('note', options)),
    ],
  };
  const regions = new Regions();
  const results = findings.map((finding) => ({
    ruleId: finding.rule,
    level: LEVELS[finding.action],
    message: message(`${describeObject(finding)}: ${describeFinding(finding)}`),
    locations: locations(finding, options),
    fixes: fixesOf(finding, options, regions),
  }));
  const log = {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver }, invocations: [invocation], columnKind: 'utf16CodeUnits', results }],
  };
  return [JSON.stringify(log, undefined, 2)];
}
