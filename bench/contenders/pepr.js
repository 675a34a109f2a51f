// A Pepr module that gives the pod what runtimefit gives it. The benchmark copies it to where Pepr is installed.
import { Capability, PeprModule, a } from 'pepr';

const [{ value: nodeSelector }, { value: annotations }] = JSON.parse(process.env.PATCH);
const placement = new Capability({ name: 'placement', description: 'Places Windows pods' });
placement
  .When(a.Pod)
  .IsCreated()
  .Mutate((pod) => {
    if (pod.Raw.spec.runtimeClassName === 'windows-2022')
      pod.Merge({ metadata: { annotations }, spec: { nodeSelector } });
  });

const pepr = { uuid: 'bench', onError: 'ignore', alwaysIgnore: { namespaces: [] } };
// It hands this to `listen`, and a bare port would listen on every address.
new PeprModule({ description: '', pepr }, [placement], { deferStart: true }).start({
  host: '127.0.0.1',
  port: Number(process.env.PORT),
});
