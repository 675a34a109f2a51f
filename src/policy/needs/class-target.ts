import type { Platform } from '../../images/platform.js';
import { ARCH_LABEL, BETA_OS_LABEL, BUILD_LABEL, OS_LABEL } from '../../kube/names.js';
import type { RuntimeClass } from '../../kube/runtime-class.js';
import type { Scheduling } from '../../kube/scheduling.js';
import { isolationOf, targetOf, type Target, type WindowsSettings } from '../../windows/target.js';
import type { Config } from '../config.js';

const targets = new WeakMap<RuntimeClass, { settings: WindowsSettings; target: Target; platform?: Platform }>();

/** Every pod of a class needs the same result, so it is worked out once and kept here. */
export function classTarget(runtimeClass: RuntimeClass, { windows: settings }: Config): Target {
  const known = targets.get(runtimeClass);
  if (known?.settings === settings) return known.target;
  const target = targetOf(runtimeClass, settings);
  targets.set(runtimeClass, { settings, target });
  return target;
}

/** The images that a pod can run, going only by its class and its nodeSelector. */
export function platformOf(target: Target, { nodeSelector }: Scheduling, config: Config): Platform {
  const os = target.containerOs?.value ?? nodeSelector.get(OS_LABEL) ?? nodeSelector.get(BETA_OS_LABEL);
  const part = { os, architecture: nodeSelector.get(ARCH_LABEL), runsWasm: target.runsWasm };
  if (os !== 'windows') return { ...part, build: undefined, isolation: 'process' };
  const host = config.windows.releases.parse(nodeSelector.get(BUILD_LABEL) ?? '');
  const build = target.build?.value;
  if (isolationOf(target) === 'process') return { ...part, build: host ?? build, isolation: 'process' };
  // A guest of a given build runs what a host of that build would.
  return { ...part, build: build ?? host, isolation: build === undefined ? 'hyperv' : 'process' };
}

/** The images that a pod can run if it asks for nothing but this class. */
export function classPlatform(runtimeClass: RuntimeClass, config: Config): Platform {
  const target = classTarget(runtimeClass, config);
  const known = targets.get(runtimeClass) ?? { platform: undefined };
  return (known.platform ??= platformOf(target, runtimeClass.scheduling, config));
}
