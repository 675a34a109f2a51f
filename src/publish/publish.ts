// Stores an audit's report in the cluster as OpenReports objects.
import pLimit from 'p-limit';
import { hasStatus } from '../cluster/api-error.js';
import type { ApiClient } from '../cluster/client.js';
import { resourceOf } from '../cluster/resources.js';
import type { Kind } from '../kube/object.js';
import type { Report } from '../report/report.js';
import { InputError } from '../text/errors.js';
import { counted, listed } from '../text/quote.js';
import { ReportStore } from './report-store.js';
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
  if (hidden.size === 0) return;
  const resources = listed([...hidden].map(resourceOf), Infinity);
  throw new InputError(`the audit could not list ${resources}. Run it as a user who may list them`);
}

async function openStore(client: ApiClient, namespace: string | undefined, auditedAt: Date): Promise<ReportStore> {
  try {
    return await ReportStore.open(client, namespace, auditedAt);
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    throw new InputError(
      'the cluster does not serve openreports.io/v1alpha1. Install the Report and ClusterReport CRDs of OpenReports',
    );
  }
}

async function writeAll(report: Report, store: ReportStore, namespace: string | undefined, at: Date): Promise<void> {
  const results = resultsByNamespace(report, at);
  const scopes = new Set(namespace === undefined ? [undefined, ...results.keys(), ...store.namespaces()] : [namespace]);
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
  const limit = pLimit(NAMESPACES_AT_ONCE);
  await Promise.all([...scopes].map((scope) => limit(update, scope)));
  if (unlisted > 0)
    report.errors.push({ message: `the Reports in ${counted(unlisted, 'more namespace')} could not be updated` });
}

/**
 * Makes our reports in the cluster match `report`. What it did is added to the report's notes, and what failed to its
 * errors.
 *
 * @param namespace The one namespace that was audited, or undefined if all were. With a namespace, the ClusterReports
 * and the other namespaces' Reports stay as they are.
 */
export async function publishReports(
  report: Report,
  cluster: AuditedCluster,
  namespace: string | undefined,
): Promise<void> {
  const auditedAt = new Date();
  let store: ReportStore;
  try {
    requireWholeAudit(report, cluster);
    store = await openStore(cluster.client, namespace, auditedAt);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    report.errors.push({ message: `no report was written or removed: ${error.message}` });
    return;
  }
  await writeAll(report, store, namespace, auditedAt);
  const { written, removed } = store.changes;
  const rest = namespace === undefined ? '' : ` in the namespace ${namespace}. Only -A updates the ClusterReport`;
  report.notes.push({ message: `--publish wrote ${counted(written, 'report')} and removed ${removed}${rest}` });
}
