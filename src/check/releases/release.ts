// What a HelmRelease or an Application installs, in terms that Flux and Argo CD share.
import { asList, asObject, asText, type JsonObject } from '../../kube/json.js';
import type { Path } from '../../kube/path.js';
import { InputError } from '../../text/errors.js';
import type { Tree } from './tree.js';

export type UnreadReason =
  | 'needs-render'
  | 'needs-fetch'
  | 'download-failed'
  | 'render-failed'
  | 'source-missing'
  | 'values-missing'
  | 'folder-unchecked'
  | 'elsewhere'
  | 'refused'
  | 'unsupported';

/** Why something cannot be rendered faithfully. The message follows "because", and ends with what to do about it. */
export class Unreadable extends InputError {
  constructor(
    readonly reason: UnreadReason,
    message: string,
    /** The message names the object's own chart or file, but every object with this reason has the same fix. */
    readonly hasCommonFix = false,
  ) {
    super(message);
  }
}

export const PIPE_IT = 'Render it yourself for `runtimefit check -`, and allow this warning';

/** A patch that names none of these leaves alone what a pod needs from its node. Most set replicas or intervals. */
const POD_FIELDS = /runtimeClass|nodeSelector|nodeName|affinity|tolerations|containers|image|values|\bos\b/i;

/** Flux and Argo CD apply these settings on top of a folder, which is judged without them. */
export function refusePodChanges({ images, patches, components }: JsonObject): void {
  const ofPods = asList(patches).filter((patch) => POD_FIELDS.test(asText(asObject(patch).patch)));
  const [setting] = Object.entries({ images, components, patches: ofPods }).find(([, list]) => asList(list)[0]) ?? [];
  if (setting) {
    throw new Unreadable('unsupported', `check does not apply its ${setting}. Move them into a kustomization.yaml`);
  }
}

/** A folder in the repository or in a downloaded chart. */
export interface Folder {
  readonly tree: Tree;
  readonly folder: string;
}

export interface RemoteChart {
  /** An HTTP repository, or an OCI reference that lacks only the chart's name. */
  readonly url: string;
  /** It is absent where `url` is the whole OCI reference. */
  readonly name?: string | undefined;
  /** A version or a range. Without one, Helm takes the latest. */
  readonly version?: string | undefined;
  readonly plainHttp?: boolean;
}

export interface ValuesFile {
  readonly path: string;
  /** The path starts at this tree's root. Without one, it starts at the chart. */
  readonly tree?: Tree | undefined;
  readonly isOptional: boolean;
}

/** A value in the syntax of Helm's `--set`, or a file whose text is the value. */
export type Parameter = { readonly name: string } & (
  { readonly value: string; readonly isString: boolean } | { readonly file: ValuesFile }
);

/** Later values take precedence: `defaults`, `files`, `values`, and then `parameters`. */
export interface Release {
  readonly chart: Folder | RemoteChart;
  readonly name: string;
  readonly namespace: string | undefined;
  /** Files that take the place of the chart's values.yaml. */
  readonly defaults?: readonly ValuesFile[];
  /** A path among these may be a glob. */
  readonly files?: readonly ValuesFile[];
  readonly values: JsonObject;
  readonly parameters: readonly Parameter[];
  readonly kubernetesVersion?: string | undefined;
  readonly apiVersions?: readonly string[];
  readonly switches: Readonly<Partial<Record<'skip-tests' | 'no-hooks' | 'skip-schema-validation', boolean>>>;
  /** The values that came from a Secret. */
  readonly secrets?: readonly string[];
}

/** One thing that an object installs. An Application may have several. */
export interface Installation {
  /** The field that names it. */
  readonly path: Path;
  /** The field under which the object writes its values. */
  readonly valuesPath: Path;
  /** Gives the release, or the folder of manifests or kustomization. Throws Unreadable. */
  read(): Promise<Release | Folder>;
}
