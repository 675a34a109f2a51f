import { quote } from '../../../text/quote.js';
import type { Rule } from '../../rule.js';
import type { SetSubject } from '../../subjects/openshift.js';

const OCI_MANIFEST = 'application/vnd.oci.image.manifest.v1+json';

/** The machine-config daemon runs `podman manifest inspect` on each image that a node lacks, and stops if it fails. */
export const setManifestType: Rule<SetSubject> = {
  id: 'set-manifest-type',
  defaultAction: 'warn',
  summary: "A pinned digest is a single OCI manifest, which a node's Podman refuses to inspect.",
  readsRegistry: true,
  *check(subject, { images }) {
    for (const { name, path } of subject.images) {
      const facts = images?.get(name);
      // An artifact such as a Helm chart has no variants. Another format would not help it, and image-platform reports it.
      if (!facts?.found || facts.mediaType !== OCI_MANIFEST || facts.variants.length === 0) continue;
      const message = `${quote(name)} is a single OCI manifest, which Podman on the nodes refuses. Pin an index that lists it, or push it in Docker's v2s2 format`;
      yield { path, value: name, message };
    }
  },
};
