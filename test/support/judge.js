import jsonPatch from 'fast-json-patch';
import { Snapshot, decide, defaultConfig, parseConfig } from '#dist/index.js';
import { mutate } from '#dist/policy/decide.js';
import { plain } from './objects.js';

export function contextOf({ state = [], config, images, ...more } = {}) {
  return {
    ...more,
    config: config ? parseConfig(config) : defaultConfig,
    view: new Snapshot(state),
    images: images && new Map(Object.entries(images)),
  };
}

export function judge(object, setting = {}) {
  return decide({ object, oldObject: setting.old }, contextOf(setting));
}

/** Returns a text such as `deny handler-typo` for each finding. */
export function verdicts({ findings }) {
  return findings.map(({ action, rule }) => `${action} ${rule}`);
}

/** Applies the patch with an independent implementation of RFC 6902, which throws on a path that does not exist. */
export function patched(object, patch) {
  return jsonPatch.applyPatch(plain(object), plain(patch), true).newDocument;
}

/** The pod as the API server's RuntimeClass plugin hands it on. */
export function withClass(pod, { scheduling = {} }) {
  const nodeSelector = { ...scheduling.nodeSelector, ...pod.spec.nodeSelector };
  const tolerations = [...(pod.spec.tolerations ?? []), ...(scheduling.tolerations ?? [])];
  const spec = {
    ...pod.spec,
    nodeSelector: Object.keys(nodeSelector).length > 0 ? nodeSelector : undefined,
    tolerations: tolerations.length > 0 ? tolerations : undefined,
  };
  return plain({ ...pod, spec });
}

/** The pod as /mutate leaves it. With `oldObject`, the pod is applied again over that one. */
export function admit(object, setting, oldObject) {
  return patched(object, mutate({ object, oldObject }, contextOf(setting)).patch);
}
