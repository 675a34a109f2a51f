// Where the input defines a class more than once, picks the definition that a pod's author most likely deploys with it.
import { dirname, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { nameOf } from '../kube/object.js';
import { readRuntimeClass, type RuntimeClass } from '../kube/runtime-class.js';
import type { InputManifest } from './batch.js';

export interface Choice {
  readonly manifest: InputManifest;
  readonly runtimeClass: RuntimeClass;
  /** How many levels its file is below the folder that it shares with the pod. */
  readonly depth: number;
  /** A different definition that is just as near. */
  readonly rival?: InputManifest | undefined;
}

/** A file, then each folder above it. */
function* placesOf(file: string): Generator<string> {
  for (let place = resolve(file); ; place = dirname(place)) {
    yield place;
    if (place === dirname(place)) return;
  }
}

export class ClassDefinitions {
  /** For each class, the best definition at or below each file and folder. */
  readonly #best = new Map<string, Map<string, Choice>>();

  constructor(manifests: readonly InputManifest[]) {
    for (const manifest of manifests) if (manifest.kind === 'RuntimeClass') this.#add(manifest);
  }

  /** The definition in the same file, or else under the closest folder above it that has one. */
  nearest(name: string, { home }: InputManifest): Choice | undefined {
    const places = this.#best.get(name);
    if (!places) return undefined;
    for (const place of placesOf(home)) if (places.has(place)) return places.get(place);
    return undefined;
  }

  /** Under one folder the shallowest definition wins, and of equally shallow ones the last. */
  #add(manifest: InputManifest): void {
    const name = nameOf(manifest.object);
    const places = this.#best.get(name) ?? new Map<string, Choice>();
    this.#best.set(name, places);
    const runtimeClass = readRuntimeClass(manifest.object);
    [...placesOf(manifest.home)].forEach((place, depth) => {
      const held = places.get(place);
      if (held && held.depth < depth) return;
      const tied = held?.depth === depth ? held : undefined;
      const differs = tied && !isDeepStrictEqual(tied.runtimeClass, runtimeClass);
      places.set(place, { manifest, runtimeClass, depth, rival: differs ? tied.manifest : tied?.rival });
    });
  }
}
