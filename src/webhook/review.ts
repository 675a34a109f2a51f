// AdmissionReview in. v1 and v1beta1 have the same fields.
import { Ajv, type ErrorObject } from 'ajv';
import { asList, type JsonObject } from '../kube/json.js';
import { knownKind, type Kind } from '../kube/object.js';
import type { Request } from '../policy/decide.js';
import { Refusal } from './refusal.js';

export interface Review {
  readonly apiVersion: string;
  readonly request: {
    readonly uid: string;
    readonly kind: { readonly group?: string; readonly kind: string };
    readonly operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
    readonly subResource?: string;
    readonly namespace?: string;
    readonly userInfo?: { readonly username?: string };
    readonly dryRun?: boolean | null;
    readonly object?: JsonObject | null;
    readonly oldObject?: JsonObject | null;
  };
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

/** Undefined for what we allow unseen: another kind, a subresource, a DELETE or a CONNECT. */
export function requestOf({ request }: Review): (Request & { readonly kind: Kind }) | undefined {
  const { operation, object, oldObject, namespace, subResource } = request;
  const kind = knownKind(request.kind.group ?? '', request.kind.kind);
  if (!kind || kind === 'Node' || kind === 'Namespace' || subResource) return undefined;
  if (operation !== 'CREATE' && operation !== 'UPDATE') return undefined;
  if (!object) throw notAReview(`request.object is missing from this ${operation}`);
  if (operation === 'CREATE') return { kind, object, namespace };
  if (!oldObject) throw notAReview('request.oldObject is missing from this UPDATE');
  return { kind, object, oldObject, namespace };
}
