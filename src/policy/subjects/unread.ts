import type { Path } from '../../kube/path.js';

/** A part of an object that makes pods which were not read. */
export interface UnreadPart {
  readonly path: Path;
  /** The sort of reason. A baseline accepts the finding for this sort only. */
  readonly reason: string;
  /** Why the pods were not read, and how to get them read. */
  readonly explanation: string;
  /** Parts with the same cause have the same fix. By default, they are those with the same explanation. */
  readonly cause?: string | undefined;
}

/** An object that makes pods which no other rule has seen. */
export interface UnreadWorkload {
  readonly parts: readonly UnreadPart[];
  /** The RuntimeClasses that those parts name. */
  readonly classes: readonly { readonly path: Path; readonly name: string }[];
}
