// Turns an audit's findings into the results of OpenReports objects, and splits them into parts that etcd can store.
import { apiVersionsOf } from '../cluster/resources.js';
import type { JsonObject } from '../kube/json.js';
import { KINDS } from '../kube/object.js';
import { GAPS } from '../report/coverage.js';
import type { Identity, NotJudged, Report, ReportedFinding } from '../report/report.js';
import { clip, counted } from '../text/quote.js';

export const SOURCE = 'runtimefit';
const MOST_RESULTS = 1000;
/** The most JSON in one part. By default etcd takes 1.5 MiB, and a cluster may have set a lower limit. */
const MOST_BYTES = 512 * 1024;
/** The API server does not limit the kind and name in an owner reference, so one pod could make a part too large. */
const LONGEST_NAME = 253;
const LONGEST_TEXT = 8192;

export interface Result extends JsonObject {
  readonly policy: string;
  readonly result: 'fail' | 'warn' | 'error';
  readonly message: string;
}

function referenceTo({ kind, namespace, name }: Identity): JsonObject {
  const known = KINDS.find((each) => each === kind);
  const apiVersion = known && apiVersionsOf(known)[0];
  return { apiVersion, kind: clip(kind, LONGEST_NAME), namespace, name: clip(name, LONGEST_NAME) };
}

function ofFinding({ rule, action, field, message, pods }: ReportedFinding): Result {
  return {
    policy: rule,
    ...(action === 'deny' ? { result: 'fail', severity: 'high' } : { result: 'warn', severity: 'medium' }),
    message: clip(message, LONGEST_TEXT),
    properties: {
      field: clip(field, LONGEST_TEXT),
      ...(pods && { pods: String(pods.count), examplePod: pods.example }),
    },
  };
}

/** An object that could not be judged must not look like one without findings. */
function ofNotJudged({ reason, count }: NotJudged): Result {
  const message = `The audit could not judge this resource in full: ${counted(count, 'object')} ${GAPS[reason]}`;
  return { policy: 'not-judged', result: 'error', message, properties: { reason } };
}

/** The results of each namespace. Those of cluster-scoped objects have the key undefined. */
export function resultsByNamespace(report: Report, auditedAt: Date): Map<string | undefined, Result[]> {
  const timestamp = { seconds: Math.floor(auditedAt.getTime() / 1000), nanos: 0 };
  const grouped = new Map<string | undefined, Result[]>();
  const add = (subject: Identity, result: Result): void => {
    const results = grouped.get(subject.namespace) ?? [];
    results.push({ ...result, source: SOURCE, timestamp, resources: [referenceTo(subject)] });
    grouped.set(subject.namespace, results);
  };
  for (const finding of report.findings) add(finding, ofFinding(finding));
  for (const entry of report.notJudged) add(entry, ofNotJudged(entry));
  return grouped;
}

/** Keeps the order of the results. No part is empty. */
export function splitResults(results: readonly Result[]): Result[][] {
  const parts: Result[][] = [];
  let bytes = 0;
  for (const result of results) {
    const size = Buffer.byteLength(JSON.stringify(result)) + 1;
    const part = parts.at(-1);
    if (part && part.length < MOST_RESULTS && bytes + size <= MOST_BYTES) {
      part.push(result);
      bytes += size;
    } else {
      parts.push([result]);
      bytes = size;
    }
  }
  return parts;
}

/** The audit keeps no result for an object that passes, so `pass` and `skip` are always 0. */
export function summaryOf(results: readonly Result[]): JsonObject {
  const summary = { pass: 0, fail: 0, warn: 0, error: 0, skip: 0 };
  for (const { result } of results) summary[result]++;
  return summary;
}
