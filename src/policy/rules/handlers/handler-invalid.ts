import { pointerTo, setField, type Edit } from '../../../kube/edit.js';
import { asObject, isAbsent, type JsonObject } from '../../../kube/json.js';
import { isDnsLabel } from '../../../kube/names.js';
import { fieldOf, type Path } from '../../../kube/path.js';
import { quote } from '../../../text/quote.js';
import { isWindows } from '../../../windows/target.js';
import type { ClassSubject } from '../../subjects/class.js';
import { knownHandlers } from './known-handlers.js';
import type { Rule } from '../../rule.js';

/**
 * The handler's name within what was written, which may be a runtime type, a shim's path or a loose spelling. It is
 * certain if it is the only known handler that fits.
 */
function likelyHandler(written: string, known: readonly string[]): { name: string; isCertain: boolean } | undefined {
  const label = written
    .slice(-253)
    .trim()
    .toLowerCase()
    .replace(/^.*[\\/]/, '')
    .replace(/^(?:io\.containerd\.|containerd-shim-)(.+?)(?:[.-]v\d+)?(?:\.exe)?$/, '$1')
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');
  if (known.includes(label)) return { name: label, isCertain: true };
  const words = label.split('-');
  const [fuller, rival] = new Set(known.filter((handler) => words.every((word) => handler.split('-').includes(word))));
  if (fuller !== undefined) return { name: fuller, isCertain: rival === undefined && words.length > 1 };
  return isDnsLabel(label) ? { name: label, isCertain: false } : undefined;
}

/** Every key that looks like the handler, at the top level, under `spec` or under `metadata`. */
function handlerKeys(object: JsonObject): [Path, unknown][] {
  const within = (parent: Path, holder: JsonObject): [Path, unknown][] =>
    Object.keys(holder)
      .filter((key) => /^(?:runtime)?handler$/i.test(key) && !isAbsent(holder[key]) && holder[key] !== '')
      .map((key) => [[...parent, key], holder[key]]);
  return [...within([], object), ...['spec', 'metadata'].flatMap((key) => within([key], asObject(object[key])))];
}

/** The fields that a RuntimeClass has beside its handler. */
const SIBLINGS = ['scheduling', 'overhead'];

/**
 * Moves a misplaced handler. The fields that were misplaced with it go along, or the class would pass although
 * Kubernetes reads none of them. Returns undefined if one of them is unknown, or is already in its place too.
 */
function move(
  object: JsonObject,
  from: Path,
  to: Path,
  handler: string,
): { edits: Edit[]; along: string[] } | undefined {
  const leavesSpec = from.length > 1 && from[0] === 'spec' && to.length === 1;
  const spec = asObject(object.spec);
  const along = leavesSpec ? Object.keys(spec).filter((key) => key !== from[1]) : [];
  if (along.some((key) => !SIBLINGS.includes(key) || key in object)) return undefined;
  if (from.length < to.length && SIBLINGS.some((key) => key in object)) return undefined;
  const edits: Edit[] = [
    { op: 'remove', path: pointerTo(leavesSpec ? ['spec'] : from) },
    setField(object, to, handler),
    ...along.map((key) => setField(object, [key], spec[key])),
  ];
  return { edits, along };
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
    let edits: Edit[] | undefined;
    if (written === undefined) {
      if (runtimeClass.isAlpha) return;
      message = `is missing, so no node can start the class's pods. Name a runtime that the nodes have, as in "handler: ${usual}"`;
    } else if (fieldOf(path) !== field) {
      const destination = runtimeClass.isAlpha ? field : 'a top-level "handler"';
      const isValid = keys.length === 1 && typeof written === 'string' && isDnsLabel(written);
      const moved = isValid ? move(object, path, handlerPath, written) : undefined;
      const along = moved?.along.length ? `, and ${moved.along.join(' and ')} with it` : '';
      message = `is not where Kubernetes reads the handler. Move ${fieldOf(path)} (${quote(written)}) to ${destination}${along}`;
      edits = moved?.edits;
    } else if (typeof written !== 'string') {
      message = `must be text, not ${quote(written)}. Write a name such as "${usual}", in quotes`;
    } else if (/\{\{|\$[{(]/.test(written)) {
      message = `${quote(written)} is an unrendered template. Render it first, as with \`helm template\``;
    } else {
      const likely = likelyHandler(written, known);
      const fix = likely === undefined ? `Use a name such as "${usual}"` : `Use ${quote(likely.name)}`;
      if (likely?.isCertain) edits = [setField(object, path, likely.name)];
      message = `${quote(written)} cannot name a handler, which is at most 63 lower-case letters, digits and inner "-". ${fix}`;
    }
    yield { path, value: quote(written), message, edits, refused: true };
  },
};
