import type { ClusterOptions } from '../../cluster/kubeconfig.js';
import { loadConfig } from '../../config/load.js';
import { POD_KINDS } from '../../kube/pod.js';
import type { Context } from '../../policy/rule.js';
import { ClusterReader } from '../../gather/cluster-reader.js';
import { connect, namespaceFor, type NamespaceFlags } from '../../gather/connect.js';
import { publish, type ReportFlags } from '../formats/index.js';
import type { RegistryFlags } from '../../gather/open-registry.js';
import { Report } from '../../report/report.js';
import { State, type Stored } from '../../gather/state.js';
import { Auditor } from '../../audit/auditor.js';
import { classTable } from '../../audit/class-table.js';
import { showProgress } from '../terminal.js';

export interface AuditOptions extends ClusterOptions, NamespaceFlags, ReportFlags, RegistryFlags {
  readonly config?: string;
  readonly registry?: true;
}

/** Owners come before what they own. */
const KINDS = [...POD_KINDS.filter((kind) => kind !== 'Pod'), 'Pod'] as const;

export async function audit(options: AuditOptions): Promise<number> {
  const config = await loadConfig(options.config);
  const report = new Report();
  const reader = new ClusterReader(await connect(options), report.notes, showProgress);
  const state = await State.ofCluster(reader);
  const known: Context = { config, view: state.view };
  const images =
    options.registry &&
    (await (await import('../../gather/image-facts.js')).ImageFactsReader.open(options, known, report, showProgress));
  const auditor = new Auditor({ ...known, images: images?.facts }, report);
  const judgeAll = async (batch: readonly Stored[]): Promise<void> => {
    await images?.read(batch);
    for (const { kind, object } of batch) auditor.judge(kind, object);
  };

  await judgeAll(state.stored());
  const namespace = namespaceFor(options, reader.client);
  for (const kind of KINDS) {
    for await (const page of reader.pages(kind, namespace)) {
      await judgeAll(auditor.select(kind, page).map((object) => ({ kind, object })));
    }
  }
  await images?.close();
  if (namespace !== undefined && options.namespace === undefined) {
    report.notes.push({ message: `workloads were read from the namespace ${namespace} only. -A reads them all` });
  }
  report.classes = classTable(known);
  return publish(report, options);
}
