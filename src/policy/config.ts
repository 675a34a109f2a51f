import type { Node } from '../kube/node.js';
import { Globs } from '../text/glob.js';
import { Releases } from '../windows/releases.js';
import type { WindowsSettings } from '../windows/target.js';

export type Action = 'deny' | 'warn' | 'off';

export type Cloud = 'aws' | 'azure' | 'google';

/** A kind of the user's own that holds pod templates. */
export interface DeclaredWorkload {
  readonly group: string;
  readonly kind: string;
  /** The paths to its pod templates, such as `spec.groups[].template`. */
  readonly templates: readonly string[];
}

/**
 * The configuration file, parsed and with its defaults. A program may have built one for an earlier release, so later
 * keys are optional, and an absent key has its default.
 */
export interface Config {
  readonly mode: 'enforce' | 'audit' | 'no-webhook';
  readonly rules: ReadonlyMap<string, Action>;
  readonly handlers: { readonly allowed: Globs | undefined };
  readonly windows: WindowsSettings;
  readonly pods: {
    /** Which pods the webhook is sent: those with a class, also those that ask for Windows, or all. */
    readonly scope: 'class' | 'windows' | 'all';
    readonly placement: 'auto' | 'exact' | 'compatible';
    readonly handlerAnnotations: ReadonlyMap<string, Globs>;
    readonly narrow?: 'when-needed' | 'always' | undefined;
    readonly placeByHandler?: boolean | undefined;
    readonly preferArchitecture?: string | undefined;
  };
  /** The templates of the node pools that the file declares. */
  readonly nodePools?: readonly Node[] | undefined;
  readonly workloads?: readonly DeclaredWorkload[] | undefined;
  /** The registry hosts that the server may ask, and how long an admission request waits for them. */
  readonly images: {
    readonly registries: Globs;
    readonly waitMs: number;
    /** The cloud whose workload identity logs in to each exact host. */
    readonly identities?: ReadonlyMap<string, Cloud> | undefined;
  };
  /** The disk space, in bytes, that pinned images must leave free. */
  readonly pinnedImages: { readonly reserve: number };
}

export const defaultConfig: Config = {
  mode: 'enforce',
  rules: new Map(),
  handlers: { allowed: undefined },
  windows: { releases: new Releases(), handlers: new Map() },
  pods: {
    scope: 'class',
    placement: 'auto',
    handlerAnnotations: new Map([['kubernetes.io/runtimehandler', new Globs(['runhcs-*'])]]),
    narrow: 'when-needed',
    placeByHandler: true,
    preferArchitecture: undefined,
  },
  nodePools: undefined,
  workloads: undefined,
  images: { registries: new Globs([]), waitMs: 1000 },
  pinnedImages: { reserve: 16 * 2 ** 30 },
};
