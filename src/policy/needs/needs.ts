import { isIndex } from '../../images/facts.js';
import { imageMismatch, type Platform } from '../../images/platform.js';
import type { Budget } from '../../kube/budget.js';
import { asText } from '../../kube/json.js';
import { hasHandler, type Node } from '../../kube/node.js';
import type { Container, Pod } from '../../kube/pod.js';
import type { RuntimeClass } from '../../kube/runtime-class.js';
import { canRun } from '../../windows/compatibility.js';
import type { Build, Releases } from '../../windows/releases.js';
import { isolationOf, type Sourced, type Target } from '../../windows/target.js';
import { programFaults, runsDespiteManifest } from '../programs/readings.js';
import { hostOf, type Host } from './hosts.js';
import type { Context } from '../rule.js';
import { classTarget } from './class-target.js';
import { mismatchOn, readImages } from './images.js';
import type { ImageInability, Inability, KnownImage } from './inability.js';

/** An OS that the pod itself names. The scheduler ignores it, and a kubelet of another OS refuses the pod. */
export interface AskedOs {
  readonly value: string;
  readonly source: 'spec.os' | 'label';
}

const NO_TARGET: Target = {};
const NONE: readonly ImageInability[] = [];
const SYSTEMS: readonly string[] = ['linux', 'windows'];
/** The cost of matching one variant of an image, in the budget's steps. */
const STEPS_PER_VARIANT = 4;
/** The cost of reading one container's image name. */
const STEPS_PER_CONTAINER = 200;

function askedOsOf(pod: Pod | undefined): AskedOs[] {
  const asked: AskedOs[] = [];
  if (pod?.os !== undefined) asked.push({ value: pod.os, source: 'spec.os' });
  if (pod?.osLabel !== undefined) asked.push({ value: pod.osLabel, source: 'label' });
  return asked;
}

/** crun runs a WebAssembly module under its ordinary handler when the pod has one of these annotations. */
function asksForWasm({ annotations }: Pod): boolean {
  return (
    annotations['module.wasm.image/variant'] !== undefined || asText(annotations['run.oci.handler']).includes('wasm')
  );
}

/** What a pod needs of a node, from its images, its `spec.os` and its class. With no pod, it is what the class needs. */
export class Needs {
  /** What the class says. It is empty for a pod without a class. */
  readonly target: Target;
  readonly handler: string;
  readonly askedOs: readonly AskedOs[];
  readonly hostProcess: boolean;
  readonly runsWasm: boolean;
  readonly images: readonly KnownImage[];
  /** The first container of each image that no registry described. */
  readonly unread: readonly Container[];
  /** The image that the class's build cannot run, if there is one. A tag counts only against a hinted build. */
  readonly overruling: KnownImage | undefined;
  readonly #releases: Releases;
  readonly #stepsPerHost: number;
  #byHost: Map<string, readonly ImageInability[]> | undefined;

  constructor(
    private readonly pod: Pod | undefined,
    runtimeClass: RuntimeClass | undefined,
    private readonly context: Context,
    private readonly budget: Budget,
  ) {
    budget.spend(STEPS_PER_CONTAINER * (pod ? pod.containers.length + pod.imageVolumes.length : 0));
    this.#releases = context.config.windows.releases;
    this.target = runtimeClass ? classTarget(runtimeClass, context.config) : NO_TARGET;
    this.handler = runtimeClass?.handler ?? '';
    this.askedOs = askedOsOf(pod);
    this.hostProcess = pod?.hostProcess ?? false;
    this.runsWasm = this.target.runsWasm === true || (pod !== undefined && asksForWasm(pod));
    const { known, unread } = readImages(pod, !this.runsWasm && !this.#runsLinuxOnWindows, context);
    this.images = known;
    this.unread = unread;
    this.#stepsPerHost =
      STEPS_PER_VARIANT *
      known.reduce((sum, image) => sum + (image.source === 'tag' ? 1 : image.facts.variants.length), 0);
    const { build } = this.target;
    this.overruling =
      build &&
      this.imageInabilities({ os: 'windows', build: build.value }).find(
        ({ image, mismatch }) => mismatch === 'build' && (image.source === 'image' || !build.declared),
      )?.image;
  }

  /** The build that the class gives the pod's containers, unless an image overrules it or they run on any build. */
  get classBuild(): Sourced<Build> | undefined {
    return this.hostProcess || this.overruling ? undefined : this.target.build;
  }

  /** Some facts could not be confirmed with their registry, so nothing may be denied for them. */
  get isStale(): boolean {
    return this.images.some((image) => image.source === 'image' && image.facts.isStale);
  }

  get #runsLinuxOnWindows(): boolean {
    return this.target.containerOs?.value !== this.target.hostOs?.value;
  }

  /** The images that a host can run, given the pod's class. */
  platformOn({ os, architecture, build, picksNarrower }: Host): Platform {
    const containerOs = os === 'windows' && this.#runsLinuxOnWindows ? 'linux' : os;
    return {
      os: containerOs,
      architecture,
      build: containerOs === 'windows' ? build : undefined,
      isolation: isolationOf(this.target),
      runsWasm: this.runsWasm,
      picksNarrower,
    };
  }

  /** The operating systems that the pod itself and its images' manifests leave open. */
  systems(): readonly string[] {
    return SYSTEMS.filter((os) => this.askedOs.every(({ value }) => value === os) && this.runsOn({ os }, 'image'));
  }

  /** Whether the host runs every image whose manifest was read, and with `tag` every tagged image too. */
  runsOn(host: Host, trusted: KnownImage['source']): boolean {
    // Hyper-V and HostProcess pods are not placed by what an index lacks. `image-platform` warns about it instead.
    return this.imageInabilities(host).every(
      ({ image, mismatch }) => mismatch === 'index' || (image.source === 'tag' && trusted === 'image'),
    );
  }

  /** The known builds of Windows that `runsOn` accepts. Most are on no node, so their reasons are not worked out. */
  ableBuilds(trusted: KnownImage['source']): Build[] {
    const { builds } = this.#releases;
    const images = this.images.filter(({ source }) => source === 'image' || trusted === 'tag');
    this.budget.spend(this.#stepsPerHost * builds.length);
    return builds.filter((build) => {
      const platform = this.platformOn({ os: 'windows', build });
      return images.every((image) => mismatchOn(platform, image) === undefined);
    });
  }

  runsOnNode(node: Node, trusted: KnownImage['source']): boolean {
    return this.images.length === 0 || this.runsOn(hostOf(node, this.#releases), trusted);
  }

  imageInabilities(host: Host): readonly ImageInability[] {
    if (this.images.length === 0) return NONE;
    const key = `${host.os ?? ''} ${host.architecture ?? ''} ${host.build ?? ''}${host.picksNarrower ? '+' : ''}`;
    let found = (this.#byHost ??= new Map<string, readonly ImageInability[]>()).get(key);
    if (!found) this.#byHost.set(key, (found = this.#match(this.platformOn(host))));
    return found;
  }

  /** Every reason why the pod would fail on the node. The list is empty where nothing speaks against the node. */
  inabilities(node: Node): Inability[] {
    const { target, handler, askedOs, classBuild } = this;
    const host = hostOf(node, this.#releases);
    // With Linux containers on a Windows host, spec.os may fairly name either.
    const systems = target.hostOs?.declared
      ? [target.hostOs, ...askedOs.filter(({ source }) => source === 'label')]
      : askedOs;
    const otherOs = systems.find(({ value }) => value !== (host.os ?? value));
    if (otherOs) return [{ type: 'os', os: otherOs.value, source: otherOs.source }];
    const found = this.#withPrograms(this.imageInabilities(host), host);
    // The class's build stands for the images of which nothing else is known.
    const isTrusted =
      this.images.length === 0 || this.unread.length > this.images.filter(({ source }) => source === 'tag').length;
    if (
      classBuild &&
      isTrusted &&
      host.build !== undefined &&
      !canRun(host.build, classBuild.value, isolationOf(target))
    ) {
      found.push({ type: 'class-build', build: classBuild.value, declared: classBuild.declared });
    }
    if (handler !== '' && hasHandler(node, handler) === false) found.push({ type: 'handler', handler });
    return found;
  }

  /** What `--binaries` read corrects what the manifests say. */
  #withPrograms(byManifest: readonly ImageInability[], { os, architecture }: Host): Inability[] {
    const { pod, context } = this;
    if (!pod || !context.programs || os === 'windows') return [...byManifest];
    return [
      ...byManifest.filter(({ image }) => !runsDespiteManifest(image.container.image, pod, architecture, context)),
      ...programFaults(pod, architecture, context).map((fault) => ({ type: 'program' as const, fault })),
    ];
  }

  #match(platform: Platform): ImageInability[] {
    this.budget.spend(this.#stepsPerHost);
    const found: ImageInability[] = [];
    for (const image of this.images) {
      const mismatch = mismatchOn(platform, image) ?? (cannotPull(platform, image) ? 'index' : undefined);
      if (mismatch) found.push({ type: 'image', image, mismatch });
    }
    return found;
  }
}

/** A node picks from an index by its own platform and build, whatever the handler is. So it never picks a Wasm entry. */
function cannotPull(platform: Platform, image: KnownImage): boolean {
  const isPlain = platform.isolation === 'process' && !platform.runsWasm && !image.container.hostProcess;
  if (image.source === 'tag' || isPlain || !isIndex(image.facts)) return false;
  return imageMismatch({ ...platform, isolation: 'process', runsWasm: false }, image.offers) !== undefined;
}
