// The configuration's JSON Schema with a description of each key, for editors. scripts/chart-schema.js writes it out.
import { configSchema } from '#dist/config/schema.js';
import { rules } from '#dist/policy/rules/index.js';

/** The description of each key, by its path. `*` stands for a key that the user chooses. */
const DESCRIPTIONS = {
  mode: 'enforce, the default, denies and patches. audit turns every denial into a warning, and patches no new pod. no-webhook tells the commands that nothing places pods.',
  rules: 'What each rule does when it finds a fault: deny, warn or off.',
  ...Object.fromEntries(
    rules.map(({ id, summary, defaultAction }) => [`rules.${id}`, `${summary} The default is ${defaultAction}.`]),
  ),
  handlers: 'Settings for the handler field of RuntimeClasses.',
  'handlers.allowed':
    'The handlers that a RuntimeClass may name, as globs with * and ?. By default all are allowed. An empty list allows none.',
  windows: 'Windows handlers and releases that runtimefit does not know by itself.',
  'windows.handlers': 'Each key is the exact name of a handler that runs Windows containers.',
  'windows.handlers.*.build': "The Windows release of the handler's containers, such as ltsc2022 or 10.0.20348.",
  'windows.handlers.*.isolation': 'Whether the handler uses process isolation or Hyper-V isolation.',
  'windows.releases':
    'More names for Windows builds, for use in annotations, class names and image tags. For example, insider: 10.0.27000.',
  pods: 'Which pods the webhook is sent, and what it adds to them.',
  'pods.scope':
    'class, the default, sends the webhook only pods with a runtimeClassName. windows also sends pods that ask for Windows by nodeSelector, affinity or spec.os. all sends every pod.',
  'pods.placement':
    "How a Windows pod is kept on builds that can run it. exact selects the pod's own build. compatible adds a node affinity that allows every build that can run it. auto, the default, chooses from the cluster's nodes.",
  'pods.handlerAnnotations':
    'Each key is an annotation that pods get, with their handler as its value. The list under the key has globs of the handlers that it applies to. Setting this replaces the default, which is kubernetes.io/runtimehandler for runhcs-*.',
  'pods.narrow':
    'when-needed, the default, narrows a pod only if a known node or node pool cannot run it. always narrows it by its images whatever nodes are known.',
  'pods.placeByHandler':
    "Whether a pod is kept off the nodes that report that they lack its class's handler. The default is true.",
  'pods.preferArchitecture':
    'An architecture, such as arm64. A pod whose images all run on it tolerates its taint and prefers its nodes.',
  nodePools:
    "The kinds of node that an autoscaler can add, each with a name, labels and taints. Karpenter's pools need no entry.",
  workloads: 'More kinds that hold pod templates, each with a group, a kind and the paths to its templates.',
  'images.identities':
    'Each key is an exact registry host. Its value is the cloud whose workload identity logs in to it: aws, azure or google.',
  images: 'How the webhook reads images from registries.',
  'images.registries':
    'The registry hosts that the webhook may contact, as globs, each with its port if image names have one. By default it contacts none.',
  'images.wait':
    'How long an admission request waits for a registry, such as 1s or 500ms. A number means seconds. The default is 1s.',
  pinnedImages: "Settings for OpenShift's PinnedImageSets.",
  'pinnedImages.reserve':
    'The disk space that the rule pool-disk expects to stay free on each node. The default is 16Gi.',
};

function described(schema, path) {
  const copy = { description: DESCRIPTIONS[path.join('.')], ...schema };
  if (schema.properties) {
    const entries = Object.entries(schema.properties).map(([key, value]) => [key, described(value, [...path, key])]);
    copy.properties = Object.fromEntries(entries);
  }
  if (schema.additionalProperties) copy.additionalProperties = described(schema.additionalProperties, [...path, '*']);
  return copy;
}

export const editorSchema = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'runtimefit configuration',
  ...described(configSchema, []),
};
