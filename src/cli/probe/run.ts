import { dump } from 'js-yaml';
import type { ClusterOptions } from '../../cluster/kubeconfig.js';
import { connect } from '../../gather/cluster/connect.js';
import { configFor } from '../../gather/cluster/installed-config.js';
import { isDnsLabel } from '../../kube/names.js';
import type { Remark } from '../../manifests/read.js';
import { probePod, type PodSettings } from '../../probe/pod.js';
import { exitCodeOf, planProbe, runProbe, type ProbePlan, type ProbeSettings } from '../../probe/probe.js';
import type { NodeChoice } from '../../probe/choose-nodes.js';
import { InputError } from '../../text/errors.js';
import { quote } from '../../text/quote.js';
import { print, printJson, showProgress, showRemarks } from '../terminal.js';
import { resultsText } from './text.js';

export interface ProbeOptions extends ClusterOptions, NodeChoice, Omit<ProbeSettings, 'namespace'> {
  readonly config?: string;
  readonly namespace?: string;
  readonly output: 'text' | 'json';
  readonly dryRun?: true;
}

const CLASS_KIND = /^runtimeclass(?:es)?(?:\.|$)/i;

/** Takes `runtimeclass/NAME` and `runtimeclass NAME`, as kubectl does, and a bare `NAME`. */
function classNames(words: readonly string[]): string[] {
  const [first = ''] = words;
  return words.slice(CLASS_KIND.test(first) && !first.includes('/') ? 1 : 0).map((word) => {
    const slash = word.indexOf('/');
    if (slash < 0 || CLASS_KIND.test(word.slice(0, slash))) return word.slice(slash + 1);
    throw new InputError(`cannot probe ${quote(word)}. Name a RuntimeClass, such as runtimeclass/gvisor`);
  });
}

function show(level: 'note' | 'error', messages: readonly string[]): void {
  showRemarks(
    level,
    messages.map((message) => ({ message })),
  );
}

function printPods(plan: ProbePlan, settings: PodSettings, format: ProbeOptions['output']): void {
  const items = plan.pairs.filter(({ node }) => node.available).map((pair) => probePod(pair, settings));
  if (format === 'json') printJson({ apiVersion: 'v1', kind: 'List', items });
  else print(items.map((pod) => `---\n${dump(pod).trimEnd()}`));
  show('note', [...plan.notes, ...plan.withoutNodes.map(({ name }) => `the class ${quote(name)} fits no node`)]);
}

export async function probe(words: readonly string[], options: ProbeOptions): Promise<number> {
  const names = classNames(words);
  const client = await connect(options);
  const settings = { ...options, namespace: options.namespace ?? client.namespace };
  if (!isDnsLabel(settings.namespace)) throw new InputError(`${quote(settings.namespace)} cannot name a namespace`);
  const notes: Remark[] = [];
  const config = await configFor(options, client, notes);
  showRemarks('note', notes);
  showProgress('reading the classes and the nodes');
  const plan = await planProbe(client, names, options, config).finally(() => showProgress(''));
  if (options.dryRun) {
    printPods(plan, settings, options.output);
    return 0;
  }
  // The handlers stay in place, because npx passes a Ctrl-C on a second time, which would cut the deletions short.
  const interruption = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interruption.abort());
  const report = await runProbe(client, plan, settings, showProgress, interruption.signal);
  if (options.output === 'json') printJson(report);
  else print(resultsText(report.results));
  show('note', report.notes);
  show('error', report.errors);
  return exitCodeOf(report);
}
