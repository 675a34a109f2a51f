import { Globs } from '../text/glob.js';
import { Releases } from '../windows/releases.js';
import type { WindowsSettings } from '../windows/target.js';

export type Action = 'deny' | 'warn' | 'off';

/** The configuration file, parsed and with its defaults. */
export interface Config {
  readonly mode: 'enforce' | 'audit';
  readonly rules: ReadonlyMap<string, Action>;
  readonly handlers: { readonly allowed: Globs | undefined };
  readonly windows: WindowsSettings;
  readonly pods: {
    /** Which pods the webhook is sent: those with a class, also those that ask for Windows, or all. */
    readonly scope: 'class' | 'windows' | 'all';
    readonly placement: 'auto' | 'exact' | 'compatible';
    readonly handlerAnnotations: ReadonlyMap<string, Globs>;
  };
  /** The registry hosts that the server may ask, and how long an admission request waits for them. */
  readonly images: { readonly registries: Globs; readonly waitMs: number };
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
  },
  images: { registries: new Globs([]), waitMs: 1000 },
  pinnedImages: { reserve: 16 * 2 ** 30 },
};
