// Where an image is read from: its mirrors in order, and then its source.
import { formatName, type FullReference } from '../../images/reference.js';
import type { Trust } from '../http/connections.js';

/** One place that may hold an image, and the image's name there. */
export interface Endpoint extends FullReference, Trust {
  /** The URL of the registry's API, if the configuration gives one. It is otherwise `/v2` on the host. */
  readonly api?: string | undefined;
  /** The source's host, which containerd tells a mirror that serves several registries. */
  readonly upstream?: string | undefined;
  /** Whether plain HTTP is used if the host does not speak TLS. */
  readonly mayBePlain?: boolean | undefined;
}

/** What one configuration says about an image. */
export interface Choice {
  readonly mirrors: readonly Endpoint[];
  /** Undefined if the source may not be asked for this image. */
  readonly source: Endpoint | undefined;
  /** Whether a mirror was left out because it serves only digests and the image has a tag. */
  readonly skipsDigestMirror: boolean;
}

/** One configuration: a registries.conf, a certs.d folder, or OpenShift's mirror objects taken together. */
export interface MirrorTable {
  /** The hosts that the configuration names as mirrors. */
  readonly hosts: readonly string[];
  choose(image: FullReference): Choice | undefined;
  blocks?(endpoint: Endpoint): boolean;
  /** The authorities, in PEM form, that are trusted for a host, whether it is a source or another table's mirror. */
  authorityOf?(host: string): string | undefined;
}

export interface Route {
  /** The places to try, in order. It is empty if the configuration allows none. */
  readonly endpoints: readonly Endpoint[];
  /** Why a failure may be the configuration's doing, with the fix. */
  readonly hint: string | undefined;
}

export function addressOf(endpoint: Endpoint): string {
  return [endpoint.api, formatName(endpoint), endpoint.upstream].join(' ');
}

export class Mirrors {
  readonly hosts: readonly string[];

  /** The mirrors of earlier tables are tried first, and a place that any table blocks is never asked. */
  constructor(private readonly tables: readonly MirrorTable[] = []) {
    this.hosts = [...new Set(tables.flatMap(({ hosts }) => hosts))];
  }

  route(image: FullReference): Route {
    const choices = this.tables.flatMap((table) => table.choose(image) ?? []);
    const source = choices[0] ? choices[0].source : image;
    const mirrors = choices.flatMap((choice) => choice.mirrors);
    const allowed = [...mirrors, ...(source ? [source] : [])].filter(
      (endpoint) => !this.tables.some((table) => table.blocks?.(endpoint)),
    );
    const endpoints = [...new Map(allowed.map((endpoint) => [addressOf(endpoint), this.#trusted(endpoint)])).values()];
    const needsDigest = mirrors.length === 0 && choices.some(({ skipsDigestMirror }) => skipsDigestMirror);
    const hint =
      'Its mirrors serve only digests, so they cannot resolve a tag. Name the image by its digest, or add a mirror for tags, such as an ImageTagMirrorSet';
    return { endpoints, hint: needsDigest ? hint : undefined };
  }

  #trusted(endpoint: Endpoint): Endpoint {
    const ca = endpoint.ca ?? this.tables.map((table) => table.authorityOf?.(endpoint.host)).find(Boolean);
    return ca === undefined ? endpoint : { ...endpoint, ca };
  }
}
