import type { Platform } from '../../images/platform.js';
import { ARCH_LABEL, BUILD_LABEL } from '../../kube/names.js';
import type { Node } from '../../kube/node.js';
import type { RuntimeClass } from '../../kube/runtime-class.js';
import type { Scheduling } from '../../kube/scheduling.js';
import { isolationOf, targetOf, type Target, type WindowsSettings } from '../../windows/target.js';
import type { Config } from '../config.js';

const targets = new WeakMap<RuntimeClass, { settings: WindowsSettings; target: Target }>();

/** A class is read once and then asked for by each of its pods. */
export function classTarget(runtimeClass: RuntimeClass, { windows: settings }: Config): Target {
  const known = targets.get(runtimeClass);
  if (known?.settings === settings) return known.target;
  const target = targetOf(runtimeClass, settings);
  targets.set(runtimeClass, { settings, target });
  return target;
}

/** The images that a class's pod can run, given what it selects or the node that it has. */
export function platformOf(target: Target, { nodeSelector }: Scheduling, config: Config, node?: Node): Platform {
  const labels = node?.labels ?? nodeSelector;
  const os = target.containerOs?.value;
  const architecture = labels.get(ARCH_LABEL);
  if (os !== 'windows') return { os, architecture, build: undefined, isolation: 'process' };
  const host = config.windows.releases.parse(labels.get(BUILD_LABEL) ?? '');
  const build = target.build?.value;
  if (isolationOf(target) === 'process') return { os, architecture, build: host ?? build, isolation: 'process' };
  // A guest of a given build runs what a host of that build would.
  return { os, architecture, build: build ?? host, isolation: build === undefined ? 'hyperv' : 'process' };
}
