import { BETA_OS_LABEL, BUILD_ANNOTATION, BUILD_LABEL, ISOLATION_ANNOTATION, OS_LABEL } from '../kube/names.js';
import type { RuntimeClass } from '../kube/runtime-class.js';
import { parseIsolation, type Isolation } from './compatibility.js';
import { buildOfLabel, type Build, type Releases } from './releases.js';
import { readWords } from './words.js';

export type Source = 'annotation' | 'configuration' | 'handler' | 'nodeSelector' | 'name' | 'default';

export interface Sourced<T> {
  readonly value: T;
  readonly source: Source;
  /**
   * This is false if the value is only guessed from a name. A guess never causes a denial, and it constrains a pod only
   * if a suitable node exists.
   */
  readonly declared: boolean;
}

/** What a class's pods need. A property is undefined if nothing in the class states or suggests it. */
export interface Target {
  readonly hostOs?: Sourced<string>;
  readonly containerOs?: Sourced<string>;
  readonly isolation?: Sourced<Isolation>;
  /** The build of the containers. Under Hyper-V it is the build of the guest, not of the host. */
  readonly build?: Sourced<Build>;
  /** The build that the class's own nodeSelector picks. */
  readonly selectedHost?: Build;
  /** Its handler or its name says that it runs WebAssembly modules. */
  readonly runsWasm?: boolean;
}

export interface WindowsSettings {
  readonly releases: Releases;
  readonly handlers: ReadonlyMap<string, { readonly build?: Build; readonly isolation?: Isolation }>;
}

type Candidate<T> = readonly [value: T | undefined | false, source: Source, declared: boolean];

function first<T>(...candidates: Candidate<T>[]): Sourced<T> | undefined {
  for (const [value, source, declared] of candidates) {
    if (value !== undefined && value !== false) return { value, source, declared };
  }
  return undefined;
}

export function targetOf(runtimeClass: RuntimeClass, { releases, handlers }: WindowsSettings): Target {
  const { annotations, scheduling } = runtimeClass;
  const annotatedBuild = releases.parse(annotations.get(BUILD_ANNOTATION) ?? '');
  const annotatedIsolation = parseIsolation(annotations.get(ISOLATION_ANNOTATION) ?? '');
  const configured = handlers.get(runtimeClass.handler);
  const handler = readWords(runtimeClass.handler, releases);
  const name = readWords(runtimeClass.name, releases);
  const selector = scheduling.nodeSelector;
  const selectedOs = selector.get(OS_LABEL) ?? selector.get(BETA_OS_LABEL);
  const selectedHost = buildOfLabel(selector.get(BUILD_LABEL) ?? '');
  const runsWasm = handler.wasmRuntime || name.wasmRuntime;

  const hostOs = first<string>(
    [(annotatedBuild ?? annotatedIsolation) !== undefined && 'windows', 'annotation', true],
    [configured && 'windows', 'configuration', true],
    [handler.windowsRuntime && 'windows', 'handler', true],
    [selectedOs?.toLowerCase() ?? (selector.has(BUILD_LABEL) && 'windows'), 'nodeSelector', true],
    [handler.saysWindows && 'windows', 'handler', false],
    [(name.saysWindows || name.windowsRuntime) && 'windows', 'name', false],
  );
  if (hostOs?.value !== 'windows') return { hostOs, containerOs: hostOs, runsWasm };

  const isolation = first<Isolation>(
    [annotatedIsolation, 'annotation', true],
    [configured?.isolation, 'configuration', true],
    [handler.isolation, 'handler', hostOs.declared],
    [name.isolation, 'name', false],
    ['process', 'default', false],
  );
  if (handler.linuxContainers) {
    return { hostOs, containerOs: { value: 'linux', source: 'handler', declared: true }, isolation, selectedHost };
  }
  const build = first<Build>(
    [annotatedBuild, 'annotation', true],
    [configured?.build, 'configuration', true],
    [handler.build, 'handler', hostOs.declared],
    [isolation?.value === 'process' && selectedHost, 'nodeSelector', true],
    [name.build, 'name', false],
  );
  return { hostOs, containerOs: hostOs, isolation, build, selectedHost, runsWasm };
}

export function isWindows(target: Target): boolean {
  return target.hostOs?.value === 'windows';
}

export function isolationOf(target: Target): Isolation {
  return target.isolation?.value ?? 'process';
}

/**
 * Whether a mismatch of builds is sure to fail. It is not if the build is guessed from a name, or under Hyper-V, about
 * which users' reports differ.
 */
export function isBuildCertain({ build, isolation }: Target): boolean {
  return build?.declared === true && isolation?.declared === true && isolation.value === 'process';
}

const SOURCES: Readonly<Record<Source, string>> = {
  annotation: "the class's annotation",
  configuration: 'windows.handlers in the configuration',
  handler: "the class's handler",
  nodeSelector: "the class's nodeSelector",
  name: "the class's name",
  default: 'the default',
};

export function describeSource({ source }: Pick<Sourced<unknown>, 'source'>): string {
  return SOURCES[source];
}
