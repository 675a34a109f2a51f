import { asObject, isAbsent, type JsonObject } from '../../../kube/json.js';
import { isDnsLabel } from '../../../kube/names.js';
import { fieldOf, type Path } from '../../../kube/path.js';
import { quote } from '../../../text/quote.js';
import { isWindows } from '../../../windows/target.js';
import type { ClassSubject } from '../../subjects/class.js';
import { knownHandlers } from './known-handlers.js';
import type { Rule } from '../../rule.js';

/** The handler's name within what was written, which may be a runtime type, a shim's path or a loose spelling. */
function likelyHandler(written: string, known: readonly string[]): string | undefined {
  const label = written
    .slice(-253)
    .trim()
    .toLowerCase()
    .replace(/^.*[\\/]/, '')
    .replace(/^(?:io\.containerd\.|containerd-shim-)(.+?)(?:[.-]v\d+)?(?:\.exe)?$/, '$1')
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');
  if (known.includes(label)) return label;
  const words = label.split('-');
  const fuller = known.find((handler) => words.every((word) => handler.split('-').includes(word)));
  return fuller ?? (isDnsLabel(label) ? label : undefined);
}

/** Every key that looks like the handler, at the top level, under `spec` or under `metadata`. */
function handlerKeys(object: JsonObject): [Path, unknown][] {
  const within = (parent: Path, holder: JsonObject): [Path, unknown][] =>
    Object.keys(holder)
      .filter((key) => /^(?:runtime)?handler$/i.test(key) && !isAbsent(holder[key]) && holder[key] !== '')
      .map((key) => [[...parent, key], holder[key]]);
  return [...within([], object), ...['spec', 'metadata'].flatMap((key) => within([key], asObject(object[key])))];
}

export const handlerInvalid: Rule<ClassSubject> = {
  id: 'handler-invalid',
  defaultAction: 'deny',
  summary: 'The handler is missing, misplaced or not a DNS-1123 label.',
  exclusive: true,
  *check({ object, handler, handlerPath, runtimeClass, target }, context) {
    if (isDnsLabel(handler)) return;
    const known = knownHandlers(context);
    const ordinary = isWindows(target) ? 'runhcs-wcow-process' : 'runc';
    // Installers usually name a class after its handler.
    const usual = known.includes(runtimeClass.name) ? runtimeClass.name : ordinary;
    const field = fieldOf(handlerPath);
    const keys = handlerKeys(object);
    const [path, written] = keys.find(([key]) => fieldOf(key) === field) ?? keys[0] ?? [handlerPath, undefined];
    let message: string;
    if (written === undefined) {
      if (runtimeClass.isAlpha) return;
      message = `is missing, so no node can start the class's pods. Name a runtime that the nodes have, as in "handler: ${usual}"`;
    } else if (fieldOf(path) !== field) {
      const destination = runtimeClass.isAlpha ? field : 'a top-level "handler"';
      message = `is not where Kubernetes reads the handler. Move ${fieldOf(path)} (${quote(written)}) to ${destination}`;
    } else if (typeof written !== 'string') {
      message = `must be text, not ${quote(written)}. Write a name such as "${usual}", in quotes`;
    } else if (/\{\{|\$[{(]/.test(written)) {
      message = `${quote(written)} is an unrendered template. Render it first, as with \`helm template\``;
    } else {
      const likely = likelyHandler(written, known);
      const fix = likely === undefined ? `Use a name such as "${usual}"` : `Use ${quote(likely)}`;
      message = `${quote(written)} cannot name a handler, which is at most 63 lower-case letters, digits and inner "-". ${fix}`;
    }
    yield { path, value: quote(written), message, refused: true };
  },
};
