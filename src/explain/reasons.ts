import { BUILD_ANNOTATION, ISOLATION_ANNOTATION } from '../kube/names.js';
import type { Reason } from '../policy/placement/place.js';

export const REASONS: Readonly<Record<Reason, string>> = {
  'not-windows': 'Nothing says that the class is for Windows, so no placement is added.',
  'has-its-node': 'The pod has its node without the scheduler choosing one, so no placement is added.',
  'os-conflict': 'Windows is ruled out already, so no placement is added.',
  'os-unconfirmed':
    'Only a name suggests Windows, and no Windows node that fits confirms it, so no placement is added.',
  'host-process': 'A HostProcess pod runs on any build, so it needs only the OS.',
  'no-build': `Nothing gives the containers' build, so only the OS is selected. ${BUILD_ANNOTATION} on the class would give it.`,
  'build-selected': 'The pod or its class already chooses builds, and that choice is kept.',
  'tag-contradicts': "An image's tag names another release, so the class's build is not selected.",
  configured: 'pods.placement in the configuration chooses between the selector and the affinity.',
  'no-nodes-known': 'No node is known, so the build is selected as the class gives it.',
  'build-unconfirmed': `The build is only a hint, and no node that fits can run it, so it is not selected. ${BUILD_ANNOTATION} on the class would declare it.`,
  'isolation-unconfirmed': `Nodes can run the build only under Hyper-V, which the class neither claims nor rules out, so it is not selected. ${ISOLATION_ANNOTATION} on the class would say.`,
  'none-can-run': 'No node that fits can run the declared build, so an affinity waits for one that can.',
  hyperv: 'Under Hyper-V any host as new as the guest will do, so an affinity shuts out the older ones.',
  'other-builds-can-run':
    'Nodes of more than this one build can run it, so an affinity shuts out only those that cannot.',
  'one-build': 'Every node that can run the build has exactly that build, so it is selected.',
};
