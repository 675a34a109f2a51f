// A node pool is a kind of node that an autoscaler can add. It is expanded into templates, which then count as nodes.
import { quote } from '../text/quote.js';
import type { Labels } from './json.js';
import { ARCH_LABEL, BETA_OS_LABEL, BUILD_LABEL, HOSTNAME_LABEL, OS_LABEL } from './names.js';
import { readNode, type Node } from './node.js';
import { listedValues, satisfies, type Requirement } from './selector.js';
import type { Taint } from './taint.js';

export const INSTANCE_TYPE_LABEL = 'node.kubernetes.io/instance-type';
const ZONE_LABEL = 'topology.kubernetes.io/zone';
const REGION_LABEL = 'topology.kubernetes.io/region';

/** The deprecated labels that a node still gets, each with the label whose value it repeats. */
const DEPRECATED_LABELS: ReadonlyMap<string, string> = new Map([
  [BETA_OS_LABEL, OS_LABEL],
  ['beta.kubernetes.io/arch', ARCH_LABEL],
  ['beta.kubernetes.io/instance-type', INSTANCE_TYPE_LABEL],
  ['failure-domain.beta.kubernetes.io/zone', ZONE_LABEL],
  ['failure-domain.beta.kubernetes.io/region', REGION_LABEL],
]);

export interface NodePool {
  readonly name: string;
  readonly isKarpenter: boolean;
  /** What holds for the labels of each of its nodes. */
  readonly requirements: readonly Requirement[];
  readonly taints: readonly Taint[];
  /** The labels that its nodes get at launch without being asked, besides the zone, the region and the instance type. */
  readonly wellKnown: readonly string[];
  /** A pending pod makes the autoscaler add a node to it. */
  readonly scalesUp: boolean;
  /** Its machines are limited in a way that may rule out an architecture which its requirements allow. */
  readonly limitsMachines: boolean;
  /** When the pool was created, in milliseconds since the epoch. */
  readonly createdAt?: number | undefined;
}

export function labelRequirements(labels: Iterable<readonly [string, string]>): Requirement[] {
  return Array.from(labels, ([key, value]) => ({ key, operator: 'In', values: new Set([value]) }));
}

function allowed(requirements: readonly Requirement[], values: Iterable<string>): string[] {
  return [...values].filter((value) => requirements.every((requirement) => satisfies(requirement, value)));
}

function requirementsByKey({ requirements, wellKnown }: NodePool): Map<string, Requirement[]> {
  const keys = [ZONE_LABEL, REGION_LABEL, INSTANCE_TYPE_LABEL, ...wellKnown];
  const byKey = new Map(keys.map((key): [string, Requirement[]] => [key, []]));
  for (const requirement of requirements) {
    const key = DEPRECATED_LABELS.get(requirement.key) ?? requirement.key;
    const onKey = byKey.get(key) ?? [];
    onKey.push({ ...requirement, key });
    byKey.set(key, onKey);
  }
  byKey.delete(HOSTNAME_LABEL);
  return byKey;
}

interface Platform {
  readonly labels: Labels;
  /** The pool allows this architecture only because it says nothing about architectures. */
  readonly isAssumed: boolean;
}

/** Every OS, architecture and build that the requirements allow. Windows nodes exist for amd64 alone. */
function platformsOf(byKey: ReadonlyMap<string, readonly Requirement[]>): Platform[] {
  const [onOs = [], onArchitecture = [], onBuild = []] = [OS_LABEL, ARCH_LABEL, BUILD_LABEL].map((key) =>
    byKey.get(key),
  );
  const builds = listedValues(onBuild);
  const possible = allowed(onOs, builds ? ['windows'] : ['linux', 'windows']);
  // A pool that names no OS is taken to be Linux.
  const systems = listedValues(onOs) ? possible : possible.slice(0, 1);
  const named = listedValues(onArchitecture);
  return systems.flatMap((os) => {
    const architectures = allowed(onArchitecture, os === 'windows' ? ['amd64'] : (named ?? ['amd64', 'arm64']));
    const buildLabels = os === 'windows' && builds ? builds.map((build) => [[BUILD_LABEL, build] as const]) : [[]];
    return architectures.flatMap((architecture) =>
      buildLabels.map((build) => ({
        labels: new Map([[OS_LABEL, os], [ARCH_LABEL, architecture], ...build]),
        isAssumed: !named && architectures.length > 1,
      })),
    );
  });
}

function repeatUnderDeprecatedKeys<Value>(byKey: Map<string, Value>): Map<string, Value> {
  for (const [deprecated, key] of DEPRECATED_LABELS) {
    const value = byKey.get(key);
    if (value !== undefined) byKey.set(deprecated, value);
  }
  return byKey;
}

/** Every pod is compared with every template, and a real pool has a handful. */
const MOST_TEMPLATES = 16;

/** Returns one template for each platform that the pool may launch, or else the reason why it has none. */
export function templatesOf(pool: NodePool): Node[] | string {
  const byKey = requirementsByKey(pool);
  const fixed = new Map<string, string>();
  const open = new Map<string, readonly Requirement[]>();
  for (const [key, requirements] of byKey) {
    const values = listedValues(requirements);
    if (values?.length === 0) return `it allows no value for the label ${quote(key)}`;
    if (key === OS_LABEL || key === ARCH_LABEL || key === BUILD_LABEL) continue;
    if (values?.length === 1) fixed.set(key, values.join());
    else if (!requirements.some(({ operator }) => operator === 'DoesNotExist')) open.set(key, requirements);
  }
  repeatUnderDeprecatedKeys(open);
  const platforms = platformsOf(byKey);
  if (platforms.length === 0) return 'no node can have the OS, the architecture and the build that it requires';
  if (platforms.length > MOST_TEMPLATES) return `it allows more than ${MOST_TEMPLATES} platforms`;
  const { name, isKarpenter, taints, scalesUp, limitsMachines, createdAt } = pool;
  return platforms.map(({ labels, isAssumed }) => {
    const all = Object.fromEntries(repeatUnderDeprecatedKeys(new Map([...fixed, ...labels])));
    const node = readNode({ metadata: { name, labels: all }, spec: { taints } });
    const isBuildOpen = node.os === 'windows' && node.build === undefined;
    return {
      ...node,
      createdAt,
      pool: {
        name,
        isKarpenter,
        isCertain: scalesUp && !(isAssumed && limitsMachines),
        open: isBuildOpen ? new Map([...open, [BUILD_LABEL, byKey.get(BUILD_LABEL) ?? []]]) : open,
      },
    };
  });
}
