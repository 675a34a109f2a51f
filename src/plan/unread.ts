// What a plan says of the workloads that it could not read. Each is an error, since the change may harm them.
import { resourceOf } from '../cluster/resources.js';
import type { State } from '../gather/cluster/state.js';
import { asText } from '../kube/json.js';
import { podKinds } from '../kube/kinds.js';
import { ALLOW_ANNOTATION } from '../kube/names.js';
import { nameOf, namespaceOf } from '../kube/object.js';
import type { OtherObject, Remark } from '../manifests/read.js';
import { conclude } from '../policy/decision.js';
import { applyRules, type Context, type Rule } from '../policy/rule.js';
import { describeIdentity } from '../report/report.js';
import { unreadPodsOf } from '../report/unread.js';
import { listed } from '../text/quote.js';

/** It shares its id with the rule of `check`, so that one setting and one annotation govern both. */
const notPlanned: Rule<OtherObject> = {
  id: 'workload-unread',
  defaultAction: 'warn',
  summary: 'An object makes pods that plan did not judge.',
  *check({ object }) {
    const unread = unreadPodsOf(object);
    if (!unread) return;
    const fix =
      unread.templates.length > 0
        ? `Add its kind to "workloads" in the configuration, with the templates ${listed(unread.templates)}`
        : `Put ${unread.isRelease ? 'the manifests that it renders to' : 'its pods'} in its place in --state, or accept this with the annotation ${ALLOW_ANNOTATION}: workload-unread`;
    const identity = describeIdentity({
      kind: asText(object.kind),
      namespace: namespaceOf(object),
      name: nameOf(object),
    });
    yield { path: unread.path, value: '', message: `${identity} makes pods that are not in the plan. ${fix}` };
  },
};

/** `namespace` is undefined where every namespace is planned. */
export function unreadWorkloads({ others, reader }: State, namespace: string | undefined, context: Context): Remark[] {
  const inScope = others.filter(({ object }) => !namespace || (namespaceOf(object) ?? namespace) === namespace);
  const errors: Remark[] = inScope.flatMap((other) =>
    conclude(applyRules([notPlanned], other, context), [other.object], context).findings.map(
      ({ rule, path, message }) => ({
        file: other.file,
        line: other.lineOf(path),
        message: `${message} (runtimefit/${rule})`,
      }),
    ),
  );
  const hidden = podKinds(context.config).filter((kind) => reader?.hidden.has(kind));
  if (hidden.length === 0) return errors;
  return [...errors, { message: `the plan is not complete, because RBAC hides ${hidden.map(resourceOf).join(', ')}` }];
}
