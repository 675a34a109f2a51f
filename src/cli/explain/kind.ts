// The KIND in `explain KIND/NAME`, written as kubectl takes it.
import { declarationOf, isCustomWorkload, kindName, podKinds, type Declared, type Kind } from '../../kube/kinds.js';
import { POD_KINDS } from '../../kube/pod.js';
import { InputError } from '../../text/errors.js';
import { listed, quote } from '../../text/quote.js';

const OWN: readonly Kind[] = [
  'RuntimeClass',
  ...new Set<Kind>(['Pod', ...POD_KINDS]),
  'PinnedImageSet',
  'MachineConfigPool',
];

/** Takes a kind's name, plural or short name, alone or with its group, as in `statefulsets.apps.kruise.io`. */
export function parseKind(type: string, declared: Declared): Kind {
  const [, word, rest = ''] = /^([^.]*)(?:\.v\d\w*(?=\.|$))?\.?(.*)$/s.exec(type.toLowerCase()) ?? [];
  const found = [...OWN, ...podKinds(declared).filter(isCustomWorkload)].find((kind) => {
    const { group, resource, short } = declarationOf(kind);
    // A plain `service` is Kubernetes' own Service, which has no pods.
    const needsGroup = kind === 'Service.serving.knative.dev' && word !== short;
    const isInGroup = rest === '' ? !needsGroup : `${group}.`.startsWith(`${rest}.`);
    return isInGroup && [kindName(kind).toLowerCase(), resource, short].includes(word);
  });
  if (found) return found;
  const choices = OWN.map((kind) => kind.toLowerCase()).concat('a custom workload such as rollout');
  throw new InputError(`cannot explain a ${quote(type)}. Use one of ${listed(choices, choices.length)}`);
}
