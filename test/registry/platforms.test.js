// Which platforms an image is read to have, as containerd and CRI-O would find them.
import t from 'tap';
import { RegistryClient } from '#dist/registry/client.js';
import { LINUX, digestOf, indexOf, standIn } from '../support/registry.js';

const ARM = { os: 'linux', architecture: 'arm64' };
const BUNDLE = {
  ...LINUX,
  config: { Labels: { 'operators.operatorframework.io.bundle.mediatype.v1': 'registry+v1' } },
};

const documents = new Map();

function stored(document, mediaType) {
  documents.set(digestOf(document), document);
  return { mediaType: `application/vnd.oci.image.${mediaType}.v1+json`, digest: digestOf(document) };
}
const image = (config) =>
  stored(JSON.stringify({ config: stored(JSON.stringify(config), 'config'), layers: [] }), 'manifest');
const index = (...entries) => stored(indexOf(...entries), 'index');
const entry = (platform) => ({ ...image(platform), platform });

const CASES = [
  { name: 'a config without an os', top: image({ architecture: 'arm64' }), variants: ['/arm64'] },
  { name: 'a config without a platform', top: image({}), variants: [] },
  { name: 'an entry without an os', top: index(entry({ architecture: 'arm64' })), variants: ['/arm64'] },
  { name: 'entries without a platform', top: index(image(ARM), image(LINUX)), variants: ['linux/arm64 fallback'] },
  {
    name: 'one of them beside another entry',
    top: index(image(ARM), entry(LINUX)),
    variants: ['linux/arm64 fallback', 'linux/amd64'],
  },
  {
    name: 'a nested index',
    top: index(entry(ARM), index(entry(LINUX)), index(entry(ARM))),
    variants: ['linux/arm64', 'linux/amd64 nested'],
  },
  {
    name: 'spellings that CRI-O refuses',
    top: index(entry({ ...LINUX, variant: 'v1' }), entry({ ...LINUX, architecture: 'x86_64' })),
    variants: ['linux/amd64/v1', 'linux/x86_64'],
  },
  {
    name: 'a platform of great length',
    top: index(entry({ ...LINUX, os: 'x'.repeat(1e5) })),
    variants: ['invalid/amd64'],
  },
  { name: "an operator's bundle", top: image(BUNDLE), variants: ['linux/amd64'], runsAnywhere: true },
  { name: 'a bundle in an index', top: index(image(BUNDLE)), variants: ['linux/amd64 fallback'] },
];

await t.test('the platforms of an image', async (t) => {
  const host = await standIn(t, ({ url }, response) => response.end(documents.get(url.split('/').at(-1))));
  const client = new RegistryClient({ plainHttp: true, timeoutMs: 20_000 });
  for (const { name, top, variants, runsAnywhere } of CASES) {
    const facts = await client.lookUp({ host, repository: 'app', digest: top.digest });
    const read = facts.variants.map(({ os, architecture, variant, isNested, isFallback }) =>
      [`${os}/${architecture}`, variant && `/${variant}`, isNested && ' nested', isFallback && ' fallback'].join(''),
    );
    t.strictSame([read, facts.runsAnywhere], [variants, runsAnywhere], name);
  }
});
