import type { Declared } from '../kube/kinds.js';
import { namespaceOf } from '../kube/object.js';
import { addDocument, type Input, type Manifest, type OtherObject, type Remark } from '../manifests/read.js';
import type { Document } from '../manifests/yaml.js';
import type { UnreadWorkload } from '../policy/subjects/unread.js';

/** How an object came into the input. */
export interface Origin {
  /** The file that decides which definition of a class is nearest: its own, or that of what rendered it. */
  readonly home: string;
  /** The folder of the kustomization that rendered it. */
  readonly overlay?: string | undefined;
  /** The HelmRelease or Application that rendered it. Its file and lines are then that object's. */
  readonly release?: InputObject | undefined;
  /** The namespace of that release, for an object that names none. */
  readonly namespace?: string | undefined;
  /** The values that the release took from Secrets. */
  readonly secrets?: readonly string[] | undefined;
}

export type InputManifest = Manifest & Origin;
export type InputObject = OtherObject & Origin;
export type UnreadObject = InputObject & UnreadWorkload;

export function namespaceIn({ object, namespace }: InputObject): string | undefined {
  return namespaceOf(object) ?? namespace;
}

/** Objects and remarks that stand or fall together. A chart's are dropped if a release turns out to install the chart. */
export class Batch {
  readonly manifests: InputManifest[] = [];
  /** The objects of other kinds that are still to be sorted into the next three lists. */
  readonly others: InputObject[] = [];
  readonly unread: UnreadObject[] = [];
  readonly skipped: InputObject[] = [];
  /** The releases that were rendered whole. */
  readonly rendered: InputObject[] = [];
  readonly errors: Remark[] = [];
  readonly notes: Remark[] = [];
  /** The real paths of the local charts that its releases name, and whether one of those releases was rendered. */
  readonly charts = new Map<string, boolean>();

  constructor(private readonly declared: Declared) {}

  /** Give `fileText` if the document was parsed from that file, and was not rendered. */
  add(document: Document, file: string, origin: Origin, fileText?: string): void {
    const input: Input = { manifests: [], errors: this.errors, notes: this.notes, declared: this.declared };
    addDocument(document, file, input, fileText);
    for (const manifest of input.manifests) this.manifests.push({ ...manifest, ...origin });
    for (const other of input.others ?? []) this.others.push({ ...other, ...origin });
  }
}
