// OpenShift release images, made up for tests, and the files that `pin` writes.
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { inParallel } from './process.js';
import { LINUX } from './registry.js';

export const REFERENCES = 'release-manifests/image-references';

/** A gzipped layer. `files` maps paths to their content. */
export async function layerOf(files) {
  const archive = pack();
  for (const [name, content] of Object.entries(files)) archive.entry({ name }, content);
  archive.finalize();
  return gzipSync(await buffer(archive));
}

/** The ImageStream in a release. `components` maps their names to their images. */
export function referencesOf(components) {
  const tags = Object.entries(components).map(([name, image]) => ({
    name,
    from: { kind: 'DockerImage', name: image },
  }));
  return JSON.stringify({ kind: 'ImageStream', apiVersion: 'image.openshift.io/v1', spec: { tags } });
}

/** Pushes an image that has a release's label. Like a real release, it is in Docker's format. */
export function pushLabelled(registry, name, layers, platform = LINUX) {
  const config = { Labels: { 'io.openshift.release': '4.19.3' } };
  return registry.pushImage(name, { ...platform, config }, { layers, format: 'docker' });
}

/**
 * Pushes `<namespace>/release:4.19.3` and its components. The release names them under `publishedAs`, a host and a
 * namespace, as a mirrored release still names its source. It returns its own digest and the components' images.
 */
export async function pushRelease(registry, namespace, count, publishedAs = `${registry.host}/${namespace}`) {
  const components = Object.fromEntries(
    await inParallel(count, 8, async (index) => {
      const name = ['etcd', 'aws-ebs-csi-driver'][index] ?? `operator-${index}`;
      const { digest } = await registry.pushImage(`${namespace}/parts:${name}`, LINUX, { format: 'docker' });
      return [name, `${publishedAs}/parts@${digest}`];
    }),
  );
  const layers = [
    await layerOf({ 'usr/bin/operator': 'base' }),
    await layerOf({ [REFERENCES]: referencesOf(components) }),
  ];
  const { digest } = await pushLabelled(registry, `${namespace}/release:4.19.3`, layers);
  return { digest, components };
}

/** A set exactly as version 0.1.0 writes it. Each entry is a name with its comment. */
export function setText(entries, name = 'edge') {
  return [
    'apiVersion: machineconfiguration.openshift.io/v1',
    'kind: PinnedImageSet',
    'metadata:',
    `  name: ${name}`,
    '  labels:',
    '    machineconfiguration.openshift.io/role: worker',
    'spec:',
    '  pinnedImages:',
    ...entries.map((entry) => `    - name: ${entry}`),
    '',
  ].join('\n');
}

/** A MachineConfigNode. `sets` maps the names of sets to their entries in its status. */
export function configNode(name, sets, { degraded = false } = {}) {
  const condition = { type: 'PinnedImageSetsDegraded', status: degraded ? 'True' : 'False' };
  return {
    apiVersion: 'machineconfiguration.openshift.io/v1',
    kind: 'MachineConfigNode',
    metadata: { name },
    spec: { node: { name }, pool: { name: 'worker' }, configVersion: { desired: 'rendered-worker-1' } },
    status: {
      conditions: [{ ...condition, reason: 'Reported', message: '', lastTransitionTime: '2026-01-01T00:00:00Z' }],
      pinnedImageSets: Object.entries(sets).map(([set, progress]) => ({ name: set, ...progress })),
    },
  };
}
