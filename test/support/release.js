// The unmodified chart, installed by Helm. There is no kubelet or kube-proxy, so this does their part.
import { mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { CHART, NAMESPACE } from './chart.js';
import { runtimeClass } from './objects.js';
import { ROOT, freePort, must, run, runtimefit, start, tempFolder, until } from './process.js';
import { startServer } from './server.js';
import { TcpProxy } from './tcp-proxy.js';

export { CHART, NAMESPACE };

const ENTRIES = ['pods', 'podsAppliedAgain', 'runtimeClasses', 'pinnedImageSets', 'machineConfigPools'];
export const FAIL_CLOSED = { failurePolicy: Object.fromEntries(ENTRIES.map((entry) => [entry, 'Fail'])) };

/** Writes a volume as the kubelet does: each file is a link through `..data`, and one rename swaps them all. */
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

  /** Installs the chart and starts one pod. Returns once the API server calls that pod. */
  static async start(plane, values, podOptions, helmOptions) {
    const release = new Release(plane, values?.service?.port ?? (await freePort()));
    await release.apply(values, helmOptions);
    await release.serve(podOptions);
    return release;
  }

  /** Listens on the address of a Service that has just been made, and starts one pod behind it. */
  async serve(podOptions) {
    const { spec } = await this.plane.get('service', 'runtimefit', '-n', NAMESPACE);
    this.address = spec.clusterIP;
    this.proxy.close();
    await this.proxy.listen(this.port, this.address);
    await this.replacePods(podOptions);
  }

  /** Runs `helm upgrade --install`, and returns its output. The timeout is long, so that a slow machine fails no test. */
  apply(values = {}, { chart = CHART, flags = [] } = {}) {
    const args = ['upgrade', '--install', 'runtimefit', chart, '-n', NAMESPACE, '--create-namespace', '-f', '-'];
    const input = JSON.stringify({
      ...values,
      webhook: { timeoutSeconds: 30, ...values.webhook },
      service: { port: this.port },
    });
    return must('helm', [...args, ...flags], { env: this.plane.env, input });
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
      if (!secret && !configMap) continue;
      const source = secret ? `secrets/${secret.secretName}` : `configmaps/${configMap.name}`;
      const { data } = (await this.plane.api(`/api/v1/namespaces/${NAMESPACE}/${source}`)).json;
      const files = Object.entries(data).map(([file, value]) => [file, secret ? Buffer.from(value, 'base64') : value]);
      project(join(root, mountPath), Object.fromEntries(files));
    }
  }

  /** Writes a pod's volumes under a new folder, and returns what a local process needs in order to act as that pod. */
  async #localize(spec, apiUrl) {
    const [container] = spec.containers;
    const root = tempFolder();
    await this.#mount(root, spec);
    const args = container.args.map((argument) => argument.replace('=/', `=${root}/`));
    const apiHost = new URL(apiUrl ?? this.plane.url).hostname;
    const expand = (value = '') => value.replaceAll('$(KUBERNETES_SERVICE_HOST)', apiHost);
    const env = Object.fromEntries((container.env ?? []).map(({ name, value }) => [name, expand(value)]));
    env.KUBECONFIG = this.plane.writeKubeconfig(await this.plane.tokenOf(spec.serviceAccountName, NAMESPACE), apiUrl);
    return { root, args, env };
  }

  /** Runs a pod that ends by itself, and returns its exit code and output. */
  async runPod(spec) {
    const { args, env } = await this.#localize(spec);
    return runtimefit(args, { env });
  }

  /** Runs `helm test`, and its pod when Helm has created it. Returns the exit code and output of each. */
  async test() {
    const path = `/api/v1/namespaces/${NAMESPACE}/pods/runtimefit-self-test`;
    const helm = start('helm', ['test', 'runtimefit', '-n', NAMESPACE, '--logs'], { env: this.plane.env });
    const { spec } = await until('the test pod', async () => {
      const { json } = await this.plane.api(path);
      return json.status.phase === 'Pending' && json;
    });
    const pod = await this.runPod(spec);
    await this.plane.api(`${path}/status`, {
      method: 'PATCH',
      headers: { 'content-type': 'application/merge-patch+json' },
      body: { status: { phase: pod.code === 0 ? 'Succeeded' : 'Failed' } },
    });
    return { pod, helm: await helm.ended };
  }

  /**
   * Returns a function that starts a pod with the Deployment's arguments, environment, volumes and account, but on
   * loopback and on spare ports. `main` is the entry point of another release's image.
   */
  async preparePod({ apiUrl, main, nodeOptions = '', host = '127.0.0.1', port = 0 } = {}) {
    const deployment = await this.plane.api(`/apis/apps/v1/namespaces/${NAMESPACE}/deployments/runtimefit`);
    const { spec } = deployment.json.spec.template;
    const { root, args, env } = await this.#localize(spec, apiUrl);
    env.NODE_OPTIONS += ` ${nodeOptions}`;
    const tlsFolder = join(root, 'etc/runtimefit/tls');
    const ca = readFileSync(join(tlsFolder, 'ca.crt'), 'utf8');
    return async () => {
      const pod = await startServer([...args, `--host=${host}`, `--port=${port}`, '--ops-port=0'], { env, main });
      pod.endpoint = { host, port: Number(new URL(pod.url).port) };
      pod.tlsFolder = tlsFolder;
      pod.tls = { ca, servername: `runtimefit.${NAMESPACE}.svc` };
      pod.syncVolumes = () => this.#mount(root, spec);
      this.pods.add(pod);
      return pod;
    };
  }

  /** Starts a pod, waits until it is ready, and adds it to the Service. */
  async startPod(options) {
    const pod = await (await this.preparePod(options))();
    await pod.ready();
    this.proxy.targets.push(pod.endpoint);
    return pod;
  }

  /** Takes a pod out of the Service. */
  forget(pod) {
    this.proxy.targets = this.proxy.targets.filter((target) => target !== pod.endpoint);
  }

  async stopPod(pod) {
    this.forget(pod);
    this.pods.delete(pod);
    await pod.stop();
  }

  /** Replaces the pods with a new one, as a rollout does after `apply`. */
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

/** The chart and the server of a commit, or undefined in a copy of the project that lacks its history. */
export async function releasedAt(commit) {
  const folder = tempFolder();
  const archive = join(folder, 'release.tar');
  if ((await run('git', ['archive', '-o', archive, commit, 'charts', 'src', 'package.json'])).code !== 0)
    return undefined;
  await must('tar', ['-xf', archive, '-C', folder]);
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const files = { entryPoints: [join(folder, 'src/cli/main.ts')], outdir: join(folder, 'dist/cli') };
  await build({ ...files, bundle: true, splitting: true, format: 'esm', platform: 'node', packages: 'external' });
  return { chart: join(folder, 'charts/runtimefit'), main: join(files.outdir, 'main.js') };
}
