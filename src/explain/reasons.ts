import { BUILD_ANNOTATION, ISOLATION_ANNOTATION } from '../kube/names.js';
import type { Reason } from '../policy/placement/placement.js';

export const REASONS: Readonly<Record<Reason, string>> = {
  'out-of-scope': 'The webhook does not place this pod: it is exempt, or it has no class and is outside pods.scope.',
  'has-its-node': 'The pod has its node without the scheduler choosing one, so no placement is added.',
  'not-windows': 'Nothing says that the class is for Windows, so no placement is added.',
  'no-evidence': 'No class, spec.os, manifest or tag says what the pod needs, so no placement is added.',
  'runs-everywhere': 'Nothing shows that the pod can reach a node that cannot run it, so no placement is added.',
  platform: 'The pod could reach nodes of an OS or architecture that cannot run it, so it is kept off them.',
  'os-conflict': 'The pod needs an OS that its own constraints or its other images rule out, so no placement is added.',
  'os-unconfirmed':
    'Only a name suggests Windows, and no Windows node that fits confirms it, so Windows is not selected.',
  'host-process': 'A HostProcess pod runs on any build, so it needs only the OS.',
  'no-build': `Nothing gives the containers' build, so only the OS is selected. ${BUILD_ANNOTATION} on the class would give it.`,
  'build-selected': 'The pod or its class already chooses builds, and that choice is kept.',
  'tag-contradicts': "An image's tag names another release, so the class's build is not selected.",
  'image-contradicts': "The class's build would leave the pod no node that can run its images, so it is not selected.",
  'image-unconfirmed':
    'Narrowing the pod to the platform of its images would leave it no known node that can run them, so that is not done.',
  configured: 'pods.placement in the configuration chooses between the selector and the affinity.',
  'build-unconfirmed': `The build is only a hint, and no node that fits can run it, so it is not selected. ${BUILD_ANNOTATION} on the class would declare it.`,
  'isolation-unconfirmed': `Nodes can run the build only under Hyper-V, which the class neither claims nor rules out, so it is not selected. ${ISOLATION_ANNOTATION} on the class would say.`,
  hyperv: 'Under Hyper-V any host as new as the guest will do, so an affinity shuts out the older ones.',
  'several-builds':
    'The images run on more than one platform, so an affinity shuts out only the Windows builds that cannot run them.',
  gated:
    'The pod has a scheduling gate and may later be sent to a newer build, so an affinity shuts out only the builds that cannot run it.',
  'no-nodes-known': 'No node is known, so the build is selected as the class gives it.',
  'none-can-run': 'No node that fits can run the declared build, so an affinity waits for one that can.',
  'other-builds-can-run':
    'Nodes of more than this one build can run it, so an affinity shuts out only those that cannot.',
  'one-build': 'Every node that can run the build has exactly that build, so it is selected.',
};
