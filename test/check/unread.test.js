import t from 'tap';
import { fieldOf } from '#dist/index.js';
import { unreadPodsOf } from '#dist/report/unread.js';

const template = { spec: { containers: [{ image: 'app:1' }] } };

await t.test('which objects of other kinds make pods', async (t) => {
  for (const { type, spec, rest, field, templates = [] } of [
    { type: 'helm.toolkit.fluxcd.io/v2 HelmRelease', field: 'spec' },
    { type: 'argoproj.io/v1alpha1 ApplicationSet', field: 'spec' },
    { type: 'app.k8s.io/v1beta1 Application' },
    {
      type: 'example.com/v1 Runner',
      spec: { groups: [{ template }, { template }], template },
      field: 'spec.groups[0].template.spec.containers',
      templates: ['spec.groups[].template', 'spec.template'],
    },
    { type: 'example.x-k8s.io/v1 Sandbox', spec: template.spec, field: 'spec.containers' },
    { type: 'tekton.dev/v1 Task', spec: { steps: [{ image: 'app:1' }] }, field: 'spec.steps' },
    {
      type: 'tekton.dev/v1 TaskRun',
      spec: { podTemplate: { runtimeClassName: 'gvisor' } },
      field: 'spec.podTemplate.runtimeClassName',
    },
    {
      type: 'argoproj.io/v1alpha1 Workflow',
      spec: { templates: [{ container: { image: 'app:1' } }] },
      field: 'spec.templates[0].container',
    },
    { type: 'example.com/v1 Tuning', spec: { containers: [{ name: 'app' }, null], runtimeClassName: '' } },
    { type: 'example.com/v1 Scan', rest: { status: template, metadata: template } },
    { type: 'example.com/v1 SidecarPolicy', spec: template },
    { type: 'policies.kyverno.io/v1 PolicyException', spec: template },
    { type: 'mutations.gatekeeper.sh/v1 Assign', spec: template },
    { type: 'apiextensions.k8s.io/v1 CustomResourceDefinition', spec: { default: template } },
    { type: 'v1 ConfigMap', rest: { data: { runtimeClassName: 'gvisor' } } },
  ]) {
    const [apiVersion, kind] = type.split(' ');
    const found = unreadPodsOf({ apiVersion, kind, spec, ...rest });
    t.strictSame([found && fieldOf(found.path), found?.templates ?? []], [field, templates], type);
  }
});
