// Runs `helm template` and `kubectl kustomize`.
import { execFile, type ExecFileException } from 'node:child_process';
import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import pLimit from 'p-limit';
import type { Progress } from '../gather/progress.js';
import { asName, at } from '../kube/json.js';
import { LARGEST_FILE } from '../manifests/files.js';
import { parseDocuments, type Document } from '../manifests/yaml.js';
import { InputError, causeOf } from '../text/errors.js';
import { clip } from '../text/quote.js';
import type { Project } from './projects.js';
import { helmSourceOf } from './sources.js';

const TIME_LIMIT_SECONDS = 120;
const AT_ONCE = 4;

export interface RenderOptions {
  readonly namespace?: string | undefined;
  /** The version that charts see as `.Capabilities.KubeVersion`. */
  readonly kubernetesVersion?: string | undefined;
}

export interface RenderedDocument {
  readonly document: Document;
  /** The file that it was made from, if the tool says. */
  readonly source: string | undefined;
}

export type Rendering = Project & ({ readonly documents: RenderedDocument[] } | { readonly error: string });

function whyFailed(program: string, error: ExecFileException, stderr: string): string {
  if (error.code === 'ENOENT') return `${program} is not on PATH. Install it, or leave out --render`;
  if (error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') return 'its output is over 64 MiB, which is the limit';
  if (error.killed) return `it did not finish in ${TIME_LIMIT_SECONDS} s`;
  // Both tools print their warnings before the error.
  const said = stderr.slice(Math.max(0, stderr.search(/^error:/im))).replace(/^error:|Use --debug flag.*/gi, '');
  return clip(said.replace(/\s+/g, ' ').trim(), 500) || causeOf(error);
}

function output(program: string, args: readonly string[]): Promise<string> {
  const limits = { maxBuffer: LARGEST_FILE, timeout: TIME_LIMIT_SECONDS * 1000 };
  return new Promise((succeed, fail) => {
    execFile(program, args, limits, (error, stdout, stderr) => {
      if (!error) succeed(stdout);
      else fail(new InputError(`\`${program} ${args[0] ?? ''}\` failed: ${whyFailed(program, error, stderr)}`));
    }).stdin?.end();
  });
}

async function renderChart(
  folder: string,
  { namespace, kubernetesVersion }: RenderOptions,
): Promise<RenderedDocument[]> {
  // The path is absolute so that Helm cannot take it for a flag, or for a chart in a repository.
  const text = await output('helm', [
    'template',
    resolve(folder),
    ...(namespace === undefined ? [] : [`--namespace=${namespace}`]),
    ...(kubernetesVersion === undefined ? [] : [`--kube-version=${kubernetesVersion}`]),
  ]);
  return [...parseDocuments(text)].map((document) => {
    const source = helmSourceOf(document);
    return { document, source: source && join(folder, source.path) };
  });
}

/** The file that kustomize names in its origin annotation. A file in a remote base has no path here. */
function originOf(document: Document): string | undefined {
  const annotation =
    'value' in document && at(document.value, ['metadata', 'annotations', 'config.kubernetes.io/origin']);
  const [origin] = parseDocuments(asName(annotation) ?? '');
  if (!origin || !('value' in origin) || at(origin.value, ['repo']) !== undefined) return undefined;
  return asName(at(origin.value, ['path']));
}

/** Kustomize says where each object came from only if a kustomization asks, so a temporary one wraps the user's. */
async function renderKustomization(folder: string): Promise<RenderedDocument[]> {
  const real = await realpath(folder);
  const wrapper = await realpath(await mkdtemp(join(tmpdir(), 'runtimefit-')));
  try {
    const fields = { resources: [relative(wrapper, real)], buildMetadata: ['originAnnotations'] };
    await writeFile(join(wrapper, 'kustomization.yaml'), JSON.stringify(fields));
    // The wrapper would make an error hard to read, so after a failure the user's own kustomization has the last word.
    const text = await output('kubectl', ['kustomize', wrapper]).catch(() => output('kubectl', ['kustomize', real]));
    return [...parseDocuments(text)].map((document) => {
      const origin = originOf(document);
      return { document, source: origin && join(folder, relative(real, resolve(wrapper, origin))) };
    });
  } finally {
    await rm(wrapper, { recursive: true, force: true });
  }
}

export async function renderAll(
  projects: readonly Project[],
  options: RenderOptions,
  progress: Progress,
): Promise<Rendering[]> {
  let done = 0;
  const limit = pLimit(AT_ONCE);
  const renderOne = async (project: Project): Promise<Rendering> => {
    const render = project.tool === 'helm' ? renderChart : renderKustomization;
    try {
      return { ...project, documents: await render(dirname(project.file), options) };
    } catch (error) {
      return { ...project, error: causeOf(error) };
    } finally {
      progress(`rendering: ${++done} of ${projects.length}`);
    }
  };
  const renderings = await Promise.all(projects.map((project) => limit(renderOne, project)));
  progress('');
  return renderings;
}
