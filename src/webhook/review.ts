// Reads an AdmissionReview. Its versions v1 and v1beta1 have the same fields.
import { Ajv, type ErrorObject } from 'ajv';
import { asList, type JsonObject } from '../kube/json.js';
import { knownKind, nameOf, type Kind } from '../kube/object.js';
import { POD_KINDS } from '../kube/pod.js';
import { isClusterScoped, type Request } from '../policy/decide.js';
import { clip } from '../text/quote.js';
import { Refusal } from './refusal.js';

export interface Review {
  readonly apiVersion: string;
  readonly request: {
    readonly uid: string;
    readonly kind: { readonly group?: string; readonly kind: string };
    readonly operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
    readonly subResource?: string;
    readonly name?: string;
    readonly namespace?: string;
    readonly userInfo?: { readonly username?: string };
    readonly dryRun?: boolean | null;
    readonly object?: JsonObject | null;
    readonly oldObject?: JsonObject | null;
  };
}

/** The creation or update of an object whose kind has rules. */
export interface Write extends Request {
  readonly kind: Kind;
}

const string = { type: 'string' };
const object = { type: 'object', nullable: true };

const isReview = new Ajv().compile<Review>({
  type: 'object',
  required: ['apiVersion', 'kind', 'request'],
  properties: {
    apiVersion: { enum: ['admission.k8s.io/v1', 'admission.k8s.io/v1beta1'] },
    kind: { enum: ['AdmissionReview'] },
    request: {
      type: 'object',
      required: ['uid', 'kind', 'operation'],
      properties: {
        uid: { type: 'string', minLength: 1, maxLength: 256 },
        kind: { type: 'object', required: ['kind'], properties: { group: string, kind: string } },
        operation: { enum: ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'] },
        subResource: string,
        name: string,
        namespace: string,
        userInfo: { type: 'object', properties: { username: string } },
        dryRun: { type: 'boolean', nullable: true },
        object,
        oldObject: object,
      },
    },
  },
});

function notAReview(cause: string): Refusal {
  return new Refusal(400, `the body is not an AdmissionReview: ${cause}`);
}

function describe({ instancePath, keyword, params, message }: ErrorObject): string {
  const field = instancePath.slice(1).replaceAll('/', '.') || 'it';
  return `${field} ${keyword === 'enum' ? `must be ${asList(params.allowedValues).join(' or ')}` : (message ?? 'is wrong')}`;
}

export function readReview(body: unknown): Review {
  if (!isReview(body)) throw notAReview(isReview.errors?.map(describe).join() ?? '');
  return body;
}

/** The name of the object, cut to the length that Kubernetes allows. */
export function nameIn({ object, name }: Review['request']): string {
  return clip(object ? nameOf(object) : (name ?? ''), 253);
}

/** The API server writes a request's uid, kind, name and operation within this many bytes of the start of the body. */
export const HEAD_BYTES = 2048;

/** Reads a review from the start of its body alone, without the user and the objects that come after that. */
export function readHead(bytes: Buffer): Review | undefined {
  const [head] = bytes.toString('utf8', 0, HEAD_BYTES).split(/,\s*"(?:userInfo|object|oldObject)"\s*:/, 1);
  try {
    return readReview(JSON.parse(`${head ?? ''}}}`));
  } catch {
    return undefined;
  }
}

/** The kind of object that is being written, or undefined for another kind, a subresource, a DELETE or a CONNECT. */
export function writtenKind({ request }: Review): Kind | undefined {
  const kind = knownKind(request.kind.group ?? '', request.kind.kind);
  const isWrite = (request.operation === 'CREATE' || request.operation === 'UPDATE') && !request.subResource;
  return kind && isWrite && (isClusterScoped(kind) || POD_KINDS.includes(kind)) ? kind : undefined;
}

/** The write to judge, or undefined for a request that is allowed without being read. */
export function writeOf(review: Review): Write | undefined {
  const { operation, object, oldObject, namespace } = review.request;
  const kind = writtenKind(review);
  if (!kind) return undefined;
  if (!object) throw notAReview(`request.object is missing from this ${operation}`);
  if (operation === 'CREATE') return { kind, object, namespace };
  if (!oldObject) throw notAReview('request.oldObject is missing from this UPDATE');
  return { kind, object, oldObject, namespace };
}
