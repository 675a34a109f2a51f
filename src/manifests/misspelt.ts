import { KINDS, groupOf, type Kind } from '../kube/object.js';
import { isOneSlip } from '../text/similar.js';

/** Without what typing adds: case, full-width forms, spaces and a full stop. */
function bare(text: string): string {
  return text.normalize('NFKC').trim().replace(/\.$/, '').toLowerCase();
}

function isNear(written: string, name: string): boolean {
  return written === name || isOneSlip(written, name);
}

/**
 * The kind of ours that an object was meant to be, where kubectl would not know it as written. Such an object must not
 * pass as somebody else's: theirs are in groups of their own, and those have a dot.
 */
export function misspeltKind(apiVersion: string, kind: string): Kind | undefined {
  const [, group = '', version = ''] = /^(?:(.*)\/)?(.*)$/s.exec(apiVersion) ?? [];
  const meant = KINDS.find((known) => isNear(bare(kind), known.toLowerCase()));
  if (!meant || (group.includes('.') && !isNear(bare(group), groupOf(meant)))) return undefined;
  const isExact = kind === meant && group === groupOf(meant) && /^v\d+(?:(?:alpha|beta)\d+)?$/.test(version);
  return isExact ? undefined : meant;
}
