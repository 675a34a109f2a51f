// The unmodified chart, installed by Helm. There is no kubelet or kube-proxy, so this does their part.
import { mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHART, NAMESPACE } from './chart.js';
import { runtimeClass } from './objects.js';
import { freePort, must, tempFolder, until } from './process.js';
import { startServer } from './server.js';
import { TcpProxy } from './tcp-proxy.js';

export { CHART, NAMESPACE };

const ENTRIES = ['pods', 'podsAppliedAgain', 'runtimeClasses', 'pinnedImageSets', 'machineConfigPools'];
export const FAIL_CLOSED = { failurePolicy: Object.fromEntries(ENTRIES.map((entry) => [entry, 'Fail'])) };

/** As the kubelet writes a volume: each file is a link through `..data`, and one rename swaps them all. */
export function project(folder, files) {
  const version = `..${crypto.randomUUID()}`;
  mkdirSync(join(folder, version), { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, version, name), content);
  symlinkSync(version, join(folder, '..next'));
  renameSync(join(folder, '..next'), join(folder, '..data'));
  for (const name of Object.keys(files)) {
    symlinkSync(join('..data', name), join(folder, '..next'));
    renameSync(join(folder, '..next'), join(folder, name));
  }
}

export class Release {
  pods = new Set();
  proxy = new TcpProxy();

  constructor(plane, port) {
    this.plane = plane;
    this.port = port;
  }

  /** With a pod running, once the API server calls it. */
  static async start(plane, values, podOptions) {
    const release = new Release(plane, await freePort());
    await release.apply(values);
    const { spec } = await plane.get('service', 'runtimefit', '-n', NAMESPACE);
    release.address = spec.clusterIP;
    await release.proxy.listen(release.port, release.address);
    release.pod = await release.startPod(podOptions);
    await release.answering();
    return release;
  }

  /** `helm upgrade --install`. */
  apply(values = {}) {
    const args = ['upgrade', '--install', 'runtimefit', CHART, '-n', NAMESPACE, '--create-namespace', '-f', '-'];
    const input = JSON.stringify({ ...values, service: { port: this.port } });
    return must('helm', args, { env: this.plane.env, input });
  }

  /** The API server learns of webhook configurations by a watch, so each of the two is tried until it answers. */
  async answering() {
    const probes = [runtimeClass('probe', 'Not_Valid'), runtimeClass('probe', 'runc', { build: 'none' })];
    for (const probe of probes) {
      await until('the webhook', async () => {
        const { text, headers } = await this.plane.post(probe, '?dryRun=All');
        return `${text}${headers.warning}`.includes('(runtimefit/');
      });
    }
  }

  async #mount(root, { volumes, containers }) {
    for (const { name, mountPath } of containers[0].volumeMounts) {
      const { secret, configMap } = volumes.find((volume) => volume.name === name);
      const source = secret ? `secrets/${secret.secretName}` : `configmaps/${configMap.name}`;
      const { data } = (await this.plane.api(`/api/v1/namespaces/${NAMESPACE}/${source}`)).json;
      const files = Object.entries(data).map(([file, value]) => [file, secret ? atob(value) : value]);
      project(join(root, mountPath), Object.fromEntries(files));
    }
  }

  /**
   * Returns a function that starts a pod with the Deployment's arguments, environment, volumes and account, but on
   * loopback and on spare ports.
   */
  async preparePod({ apiUrl, nodeOptions = '', host = '127.0.0.1', port = 0 } = {}) {
    const deployment = await this.plane.api(`/apis/apps/v1/namespaces/${NAMESPACE}/deployments/runtimefit`);
    const { spec } = deployment.json.spec.template;
    const [container] = spec.containers;
    const root = tempFolder();
    await this.#mount(root, spec);
    const args = container.args.map((argument) => argument.replace('=/', `=${root}/`));
    const env = Object.fromEntries(container.env.map(({ name, value }) => [name, value]));
    env.NODE_OPTIONS += ` ${nodeOptions}`;
    env.KUBECONFIG = this.plane.writeKubeconfig(await this.plane.tokenOf(spec.serviceAccountName, NAMESPACE), apiUrl);
    const tlsFolder = join(root, 'etc/runtimefit/tls');
    const ca = readFileSync(join(tlsFolder, 'ca.crt'), 'utf8');
    return async () => {
      const pod = await startServer([...args, `--host=${host}`, `--port=${port}`, '--ops-port=0'], { env });
      pod.endpoint = { host, port: Number(new URL(pod.url).port) };
      pod.tlsFolder = tlsFolder;
      pod.tls = { ca, servername: `runtimefit.${NAMESPACE}.svc` };
      pod.syncVolumes = () => this.#mount(root, spec);
      this.pods.add(pod);
      return pod;
    };
  }

  /** Returns it ready, and in the Service. */
  async startPod(options) {
    const pod = await (await this.preparePod(options))();
    await pod.ready();
    this.proxy.targets.push(pod.endpoint);
    return pod;
  }

  /** Takes it out of the Service. */
  forget(pod) {
    this.proxy.targets = this.proxy.targets.filter((target) => target !== pod.endpoint);
  }

  async stopPod(pod) {
    this.forget(pod);
    this.pods.delete(pod);
    await pod.stop();
  }

  /** As a rollout does after `apply`. */
  async replacePods(podOptions) {
    for (const pod of this.pods) await this.stopPod(pod);
    this.pod = await this.startPod(podOptions);
    await this.answering();
  }

  async stop() {
    await Promise.all([...this.pods].map((pod) => pod.stop()));
    this.proxy.close();
  }
}
