import fc from 'fast-check';
import { DIGEST } from './objects.js';

const word = fc.oneof(
  { weight: 12, arbitrary: fc.stringMatching(/^[a-z0-9]{1,5}$/) },
  { weight: 4, arbitrary: fc.stringMatching(/^[a-z](?:\.|_|__|-|--)[a-z0-9]$/) },
  { weight: 2, arbitrary: fc.stringMatching(/^[abA._ :-]{0,4}$/) },
  { weight: 1, arbitrary: fc.constantFrom(61, 62, 190, 256).map((length) => 'x'.repeat(length)) },
);
const usually = (usual, ...others) =>
  fc.oneof({ weight: 6, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: fc.constantFrom(...others) });

/** Image references, on both sides of every limit of the grammar and of OpenShift's CRD. */
export const references = fc
  .tuple(
    word,
    usually('.io', '', '.IO', '.a-b.c', '.-a'),
    usually('', ':5000', ':1', ':123456', ':'),
    fc.array(word, { minLength: 1, maxLength: 3 }),
    usually('', ':v1', ':'),
    usually(`@${DIGEST}`, '', `@${DIGEST}0`, `@${DIGEST}\n`, `@sha512:${'a'.repeat(128)}`),
  )
  .map(([host, domain, port, path, tag, digest]) => `${host}${domain}${port}/${path.join('/')}${tag}${digest}`);
