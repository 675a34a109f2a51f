// Runs `kubectl kustomize`.
import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { asName, at } from '../kube/json.js';
import { parseDocuments, type Document } from '../manifests/yaml.js';
import { outputOf } from './programs.js';
import type { RenderedDocument } from './source-files.js';

/** The file that kustomize names in its origin annotation. A file in a remote base has no path here. */
function originOf(document: Document): string | undefined {
  const annotation =
    'value' in document && at(document.value, ['metadata', 'annotations', 'config.kubernetes.io/origin']);
  const [origin] = parseDocuments(asName(annotation) ?? '');
  if (!origin || !('value' in origin) || at(origin.value, ['repo']) !== undefined) return undefined;
  return asName(at(origin.value, ['path']));
}

/** Kustomize says where each object came from only if a kustomization asks, so a temporary one wraps the user's. */
export async function renderKustomization(folder: string): Promise<RenderedDocument[]> {
  const real = await realpath(folder);
  const wrapper = await realpath(await mkdtemp(join(tmpdir(), 'runtimefit-')));
  try {
    const fields = { resources: [relative(wrapper, real)], buildMetadata: ['originAnnotations'] };
    await writeFile(join(wrapper, 'kustomization.yaml'), JSON.stringify(fields));
    // The wrapper would make an error hard to read, so after a failure the user's own kustomization has the last word.
    const text = await outputOf('kubectl', ['kustomize', wrapper]).catch(() =>
      outputOf('kubectl', ['kustomize', real]),
    );
    return [...parseDocuments(text)].map((document) => {
      const origin = originOf(document);
      return { document, source: origin && join(folder, relative(real, resolve(wrapper, origin))) };
    });
  } finally {
    await rm(wrapper, { recursive: true, force: true });
  }
}
