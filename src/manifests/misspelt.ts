import { KINDS, groupOf, type Kind } from '../kube/object.js';
import { isOneSlip } from '../text/similar.js';

/** The text without the slips of typing: upper case, full-width letters, outer spaces and a final full stop. */
function bare(text: string): string {
  return text.normalize('NFKC').trim().replace(/\.$/, '').toLowerCase();
}

function isNear(written: string, name: string): boolean {
  return written === name || isOneSlip(written, name);
}

export function isMisspeltList(kind: string): boolean {
  return isNear(bare(kind), 'list');
}

/** The kind of a workload in extensions/v1beta1, where three kinds were before they moved to the group `apps`. */
export function formerKind(apiVersion: string | undefined, kind: string | undefined): Kind | undefined {
  const moved = ['DaemonSet', 'Deployment', 'ReplicaSet'] as const;
  return apiVersion === 'extensions/v1beta1' ? moved.find((each) => each === kind) : undefined;
}

/**
 * The kind that an object was meant to be, if runtimefit reads that kind and kubectl would not know it as written. Such
 * an object must not be skipped as a custom resource. A real custom resource has a group of its own, with a dot in it.
 */
export function misspeltKind(apiVersion: string, kind: string): Kind | undefined {
  const [, group = '', version = ''] = /^(?:(.*)\/)?(.*)$/s.exec(apiVersion) ?? [];
  const meant = KINDS.find((known) => isNear(bare(kind), known.toLowerCase()));
  if (!meant || (group.includes('.') && !isNear(bare(group), groupOf(meant)))) return undefined;
  const isExact = kind === meant && group === groupOf(meant) && /^v\d+(?:(?:alpha|beta)\d+)?$/.test(version);
  return isExact ? undefined : meant;
}
