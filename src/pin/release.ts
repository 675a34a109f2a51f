// An OpenShift release image, and the component images that it lists.
import { pulledVariant } from '../images/platform.js';
import { splitReference } from '../images/reference.js';
import { asList, asObject, asText, at, parseJson } from '../kube/json.js';
import { InputError } from '../text/errors.js';
import { quote } from '../text/quote.js';
import { releaseOrigin } from '../gather/sets/comments.js';
import { readLayerFile, type Limits } from './layer-file.js';
import { RELEASE_LABEL, findImage, pinnedName, type Resolver } from './resolve.js';

const REFERENCES = '/release-manifests/image-references';
const LIMITS: Limits = { file: 8 * 2 ** 20, unpacked: 256 * 2 ** 20 };
const MOST_COMPONENTS = 2000;

export interface ReleaseImage {
  readonly name: string;
  readonly origin: string;
}

/** The file is an ImageStream with one tag for each component. */
function componentsOf(content: Buffer): ReleaseImage[] {
  const stream = parseJson(content.toString());
  if (stream === undefined)
    throw new InputError(`its ${REFERENCES} is not JSON. Copy the release to the registry again`);
  const tags = asList(at(stream, ['spec', 'tags']));
  if (tags.length === 0 || tags.length > MOST_COMPONENTS) {
    throw new InputError(`its ${REFERENCES} lists ${tags.length} images, and must list 1 to ${MOST_COMPONENTS}`);
  }
  return tags.map((tag) => {
    const [component, name] = [asText(asObject(tag).name), asText(at(tag, ['from', 'name']))];
    if (splitReference(name).digest === undefined) {
      throw new InputError(`its component ${quote(component)} is ${quote(name)}, which has no digest to pin`);
    }
    return { name, origin: releaseOrigin('component', component) };
  });
}

/** The release image itself, then its components, all by digest. It throws an InputError that gives the cause. */
export async function readRelease(written: string, { client, architecture }: Resolver): Promise<ReleaseImage[]> {
  const { image, facts } = await findImage(written, client);
  // Every variant of a multi-architecture release lists the same indexes, so one of them is enough.
  const variant = pulledVariant(facts.variants, architecture);
  const version = variant && (await client.labelsOf(image, variant)).get(RELEASE_LABEL);
  if (!variant || version === undefined) {
    throw new InputError(
      `it is not an OpenShift release, since it lacks the label ${RELEASE_LABEL}. To pin only this image, give it without --release`,
    );
  }
  const { layers = [] } = await client.withLayers(image, variant);
  const content = await readLayerFile(REFERENCES, layers, (layer) => client.blob(image, layer), LIMITS);
  if (!content) throw new InputError(`it is not a whole OpenShift release, since it has no ${REFERENCES}`);
  return [
    { name: pinnedName(image, facts.digest), origin: releaseOrigin('release', version) },
    ...componentsOf(content),
  ];
}
