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
    readonly placement: 'auto' | 'exact' | 'compatible';
    readonly handlerAnnotations: ReadonlyMap<string, Globs>;
  };
  /** In bytes. */
  readonly pinnedImages: { readonly reserve: number };
}

export const defaultConfig: Config = {
  mode: 'enforce',
  rules: new Map(),
  handlers: { allowed: undefined },
  windows: { releases: new Releases(), handlers: new Map() },
  pods: {
    placement: 'auto',
    handlerAnnotations: new Map([['kubernetes.io/runtimehandler', new Globs(['runhcs-*'])]]),
  },
  pinnedImages: { reserve: 16 * 2 ** 30 },
};
