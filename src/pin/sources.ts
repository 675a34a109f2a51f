// The image names that `pin` is given: as arguments, in manifests, or in a cluster.
import { existsSync } from 'node:fs';
import { asList, asName, asObject, asText, type JsonObject } from '../kube/json.js';
import type { Kind } from '../kube/object.js';
import { POD_KINDS, isIntermediate, readPod } from '../kube/pod.js';
import { STANDARD_INPUT } from '../manifests/files.js';
import { readManifests, type Input } from '../manifests/read.js';
import type { ClusterReader } from '../gather/cluster-reader.js';

export interface Sources extends Input {
  readonly images: Set<string>;
}

function isPath(argument: string): boolean {
  return argument === STANDARD_INPUT || /^[./]|\.(?:ya?ml|json)$/i.test(argument) || existsSync(argument);
}

function imagesOf(kind: Kind, object: JsonObject): string[] {
  if (kind !== 'PinnedImageSet') return readPod(kind, object)?.containers.map(({ image }) => image) ?? [];
  // An entry of the wrong shape stays, to be reported rather than dropped.
  return asList(asObject(object.spec).pinnedImages).map((entry) => asName(asObject(entry).name) ?? asText(entry));
}

export async function readSources(words: readonly string[]): Promise<Sources> {
  const input = await readManifests(words.filter(isPath));
  const named = words.filter((word) => !isPath(word));
  const written = input.manifests.flatMap(({ kind, object }) => imagesOf(kind, object));
  for (const word of words.filter((word) => /^[a-z0-9]+$/.test(word) && isPath(word))) {
    input.notes.push({ message: `${word} was read as a path. For the image, write ${word}:latest` });
  }
  return { ...input, images: new Set([...named, ...written].map((image) => image.trim())) };
}

/** Of pods and of workloads, so that one scaled to zero counts. With `classes`, only of those that use one of them. */
export async function addClusterImages(
  { images }: Sources,
  reader: ClusterReader,
  namespace: string | undefined,
  classes: readonly string[],
): Promise<void> {
  for (const kind of POD_KINDS) {
    for await (const page of reader.pages(kind, namespace)) {
      for (const object of page) {
        if (isIntermediate(kind, object)) continue;
        const pod = readPod(kind, object);
        if (classes.length > 0 && !classes.includes(pod?.className ?? '')) continue;
        for (const { image } of pod?.containers ?? []) images.add(image);
      }
    }
  }
}
