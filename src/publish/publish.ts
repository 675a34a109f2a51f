// Stores an audit's report in the cluster as OpenReports objects.
import pLimit from 'p-limit';
import { hasStatus } from '../cluster/api-error.js';
import type { ApiClient } from '../cluster/client.js';
import { resourceOf } from '../cluster/resources.js';
import { declarationOf, type Kind } from '../kube/kinds.js';
import type { Report } from '../report/report.js';
import { InputError } from '../text/errors.js';
import { counted, listed } from '../text/quote.js';
import { ReportStore, type Changes } from './report-store.js';
import { resultsByNamespace, splitResults } from './results.js';

const NAMESPACES_AT_ONCE = 4;
/** Only this many failures are shown one by one, since a cluster may have thousands of namespaces. */
const MOST_FAILURES = 20;

/** What the audit read. A ClusterReader is one. */
export interface AuditedCluster {
  readonly client: ApiClient;
  /** The kinds that RBAC hid from the audit. */
  readonly hidden: ReadonlySet<Kind>;
}

/** A partial audit lacks findings that still hold, so it may neither replace a report nor remove one. */
function requireWholeAudit(report: Report, { hidden }: AuditedCluster): void {
  if (report.errors.length > 0) throw new InputError('the audit had errors. Correct them, and run it again');
  const needed = [...hidden].filter((kind) => !declarationOf(kind).mayBeHidden);
  if (needed.length === 0) return;
  const resources = listed(needed.map(resourceOf), Infinity);
  throw new InputError(`the audit could not list ${resources}. Run it as a user who may list them`);
}

/** Reads before anything is written, so that a missing CRD or permission leaves every report as it was. */
async function readStored(store: ReportStore, namespace: string | undefined): Promise<void> {
  try {
    await store.read(namespace);
    if (namespace === undefined) await store.readAll();
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    throw new InputError(
      'the cluster does not serve openreports.io/v1alpha1. Install the Report and ClusterReport CRDs of OpenReports',
    );
  }
}

/**
 * Whether an audit of all namespaces began after ours and has written. A Report that it removed leaves no trace, so
 * only its ClusterReport can tell. A user who audits one namespace may be unable to read that.
 */
async function isOvertaken(store: ReportStore): Promise<boolean> {
  await store.read(undefined).catch((error: unknown) => {
    if (!hasStatus(error, 403, 404)) throw error;
  });
  return store.isSuperseded(undefined);
}

async function writeAll(report: Report, store: ReportStore, namespace: string | undefined, at: Date): Promise<void> {
  const results = resultsByNamespace(report, at);
  let unlisted = 0;
  const update = async (scope: string | undefined): Promise<void> => {
    const parts = splitResults(results.get(scope) ?? []);
    // The ClusterReport is written even without results, so that a clean cluster differs from one never audited.
    if (scope === undefined && parts.length === 0) parts.push([]);
    try {
      await store.replace(scope, parts);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const subject = scope === undefined ? 'the ClusterReports' : `the Reports in the namespace ${scope}`;
      if (report.errors.length >= MOST_FAILURES) unlisted++;
      else report.errors.push({ message: `${subject} could not be updated: ${error.message}` });
    }
  };
  await update(namespace);
  if (namespace !== undefined) return;
  // An earlier audit that is still at work has either written by now, or will see our ClusterReport and withdraw.
  const namespaces = new Set([...results.keys(), ...(await store.readAll())].filter((key) => key !== undefined));
  const limit = pLimit(NAMESPACES_AT_ONCE);
  await Promise.all([...namespaces].map((scope) => limit(update, scope)));
  if (unlisted > 0)
    report.errors.push({ message: `the Reports in ${counted(unlisted, 'more namespace')} could not be updated` });
}

function describeChanges({ written, removed, kept }: Changes, namespace: string | undefined): string {
  const where = namespace === undefined ? '' : ` in the namespace ${namespace}. Only -A updates the ClusterReport`;
  const later = kept === 0 ? '' : `. It kept the reports of a later audit in ${counted(kept, 'namespace')}`;
  return `--publish wrote ${counted(written, 'report')} and removed ${removed}${where}${later}`;
}

/**
 * Makes our reports in the cluster match `report`, except where a later audit has written. What it did is added to the
 * report's notes, and what failed to its errors.
 *
 * @param namespace The one namespace that was audited, or undefined if all were. With a namespace, the ClusterReports
 * and the other namespaces' Reports stay as they are.
 * @param auditedAt When the audit began to read the cluster.
 */
export async function publishReports(
  report: Report,
  cluster: AuditedCluster,
  namespace: string | undefined,
  auditedAt: Date,
): Promise<void> {
  const store = new ReportStore(cluster.client, auditedAt);
  let failure = 'no report was written or removed';
  try {
    requireWholeAudit(report, cluster);
    await readStored(store, namespace);
    failure = 'the reports may be out of date';
    if (!(await isOvertaken(store))) await writeAll(report, store, namespace, auditedAt);
    if (await isOvertaken(store)) {
      await store.withdraw();
      report.notes.push({ message: '--publish kept the reports of an audit that began later' });
    } else report.notes.push({ message: describeChanges(store.changes, namespace) });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    report.errors.push({ message: `${failure}: ${error.message}` });
  }
}
