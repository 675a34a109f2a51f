import { resolve } from 'node:path';
import type { ClusterOptions } from '../../cluster/kubeconfig.js';
import { loadConfig } from '../../config/load.js';
import { nameOf, namespaceOf } from '../../kube/object.js';
import { POD_KINDS, classNameOf } from '../../kube/pod.js';
import { readManifests, readState, type Manifest } from '../../manifests/read.js';
import { decide, type Request } from '../../policy/decide.js';
import type { Context } from '../../policy/rule.js';
import { quote } from '../../text/quote.js';
import { ClusterReader } from '../../gather/cluster-reader.js';
import { connect } from '../../gather/connect.js';
import { publish, type ReportFlags } from '../formats/index.js';
import type { RegistryFlags } from '../../gather/open-registry.js';
import { coverageOf } from '../../report/coverage.js';
import { Report } from '../../report/report.js';
import { State } from '../../gather/state.js';
import { showProgress } from '../terminal.js';

export interface CheckOptions extends ClusterOptions, ReportFlags, RegistryFlags {
  readonly config?: string;
  readonly state?: string[];
  readonly cluster?: true;
  readonly namespace?: string;
  readonly registry?: true;
}

type Write = Request & { readonly manifest: Manifest };

/** An object that the state already has is an update of it, unless the state is this very file. */
function writeOf(manifest: Manifest, state: State, namespace: string | undefined): Write {
  const { kind, object, file } = manifest;
  const old = state.get(kind, nameOf(object));
  const isItself = old?.file !== undefined && resolve(old.file) === resolve(file);
  return {
    manifest,
    kind,
    object,
    oldObject: isItself ? undefined : old?.object,
    namespace: POD_KINDS.includes(kind) ? (namespaceOf(object) ?? namespace) : undefined,
  };
}

function judge(write: Write, context: Context, report: Report): void {
  const { manifest, namespace } = write;
  const { kind, object, file } = manifest;
  const identity = { kind, namespace, name: nameOf(object), file };
  const decision = decide(write, context);
  const { allowed, findings, patch } = decision;
  for (const finding of findings) report.add(finding, { ...identity, line: manifest.lineOf(finding.path) });
  if (allowed && patch.length > 0) report.patches.push({ ...identity, line: manifest.lineOf([]), patch });
  const coverage = coverageOf(write, context, decision);
  report.tally(coverage, coverage === 'judged' ? identity : { ...identity, line: manifest.lineOf([]) });
}

/** Once for each class, at its first use. */
function noteUnknownClasses(manifests: readonly Manifest[], { view }: Context, report: Report): void {
  const noted = new Set<string>();
  for (const manifest of manifests) {
    const name = classNameOf(manifest.kind, manifest.object);
    if (name === undefined || view.classes.has(name) || noted.has(name)) continue;
    noted.add(name);
    report.notes.push({
      file: manifest.file,
      line: manifest.lineOf([]),
      message: `the class ${quote(name)} is not defined, so its pods were not checked. Add its file, --state or --cluster`,
    });
  }
}

export async function check(paths: readonly string[], options: CheckOptions): Promise<number> {
  const config = await loadConfig(options.config);
  const report = new Report();
  const { manifests, errors, notes } = await readManifests(paths);
  Object.assign(report, { errors, notes });
  const state = options.cluster
    ? await State.ofCluster(new ClusterReader(await connect(options), report.notes, showProgress))
    : new State(await readState(options.state ?? []));
  const writes = manifests.map((manifest) => writeOf(manifest, state, options.namespace));
  for (const { object } of manifests) state.view.add(object);

  let context: Context = { config, view: state.view };
  if (options.registry) {
    const { ImageFactsReader } = await import('../../gather/image-facts.js');
    const images = await ImageFactsReader.open(options, context, report, showProgress);
    await images.read(writes);
    await images.close();
    context = { ...context, images: images.facts };
  }
  for (const write of writes) judge(write, context, report);
  noteUnknownClasses(manifests, context, report);
  return publish(report, options);
}
