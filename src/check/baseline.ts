// A baseline lists the findings that a repository has accepted, so that only new ones fail a check.
import { existsSync } from 'node:fs';
import { dirname, relative, sep } from 'node:path';
import { asList, asObject, asText, type JsonObject } from '../kube/json.js';
import { STANDARD_INPUT, readText } from '../manifests/files.js';
import { displayName } from '../manifests/read.js';
import { replaceFile } from '../manifests/replace-file.js';
import type { Report, ReportedFinding } from '../report/report.js';
import { InputError, causeOf } from '../text/errors.js';
import { counted } from '../text/quote.js';

const VERSION = 1;
/** What identifies a finding. Lines and messages are left out, because they change while the fault stays the same. */
const KEYS = ['file', 'overlay', 'kind', 'namespace', 'name', 'rule', 'value', 'action'] as const;

/** Paths are written from the baseline's folder and with slashes, so that it works from any folder on any system. */
function entryOf(finding: ReportedFinding, baselineFile: string): JsonObject {
  const portable = (path: string | undefined): string | undefined =>
    path === undefined || path === displayName(STANDARD_INPUT)
      ? path
      : relative(dirname(baselineFile), path).split(sep).join('/');
  const fields = { ...finding, file: portable(finding.file), overlay: portable(finding.overlay) };
  return Object.fromEntries(KEYS.map((key) => [key, fields[key]]));
}

function keyOf(entry: JsonObject): string {
  return JSON.stringify(KEYS.map((key) => asText(entry[key])));
}

export class Baseline {
  readonly #listed: ReadonlySet<string>;

  constructor(
    private readonly file: string,
    readonly entries: readonly JsonObject[],
  ) {
    this.#listed = new Set(entries.map(keyOf));
  }

  /** The key of the entry that lists the finding. An accepted warning does not cover a denial that it has grown into. */
  entryFor(finding: ReportedFinding): string | undefined {
    const entry = entryOf(finding, this.file);
    return [keyOf(entry), keyOf({ ...entry, action: 'deny' })].find((key) => this.#listed.has(key));
  }

  /** Takes the listed findings out of the report. */
  applyTo(report: Report): void {
    const unused = new Set(this.#listed);
    for (const finding of report.findings.splice(0)) {
      const match = this.entryFor(finding);
      if (match === undefined) report.findings.push(finding);
      else {
        report.baselined++;
        unused.delete(match);
      }
    }
    if (unused.size > 0) {
      const message = `this run did not find ${counted(unused.size, 'finding')} that the baseline lists. After a fix, run --write-baseline again`;
      report.notes.push({ file: this.file, message });
    }
  }
}

function parse(text: string, file: string): Baseline {
  let document: JsonObject;
  try {
    document = asObject(JSON.parse(text));
  } catch (error) {
    throw new InputError(`it is not a baseline, because it is not JSON: ${causeOf(error)}`);
  }
  if (document.runtimefitBaseline !== VERSION || !Array.isArray(document.findings)) {
    throw new InputError('it is not a baseline that this version of runtimefit can read');
  }
  return new Baseline(file, asList(document.findings).map(asObject));
}

export async function readBaseline(file: string): Promise<Baseline> {
  try {
    return parse(await readText(file), file);
  } catch (error) {
    throw new InputError(`${file}: ${causeOf(error)}. --write-baseline makes one`);
  }
}

/** Writes every finding of the report to `file`, sorted so that a change to it is easy to review. */
export async function writeBaseline(file: string, report: Report): Promise<Baseline> {
  const byKey = new Map(report.findings.map((finding) => entryOf(finding, file)).map((entry) => [keyOf(entry), entry]));
  const entries = [...byKey].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, entry]) => entry);
  try {
    // A slip such as `--write-baseline *.yaml` must not destroy a manifest.
    const old = existsSync(file) ? await readText(file) : '';
    if (old.trim() !== '' && !old.includes('"runtimefitBaseline"')) {
      throw new InputError('it exists and is not a baseline, so it was left as it is. Name another file');
    }
    await replaceFile(file, `${JSON.stringify({ runtimefitBaseline: VERSION, findings: entries }, undefined, 2)}\n`);
  } catch (error) {
    throw new InputError(`cannot write the baseline ${file}: ${causeOf(error)}`);
  }
  return new Baseline(file, entries);
}
