// Explains one object, with what its pods and their events show.
import { Evidence, podWarnings } from '../gather/cluster/evidence.js';
import { unbound } from '../gather/cluster/pod-shape.js';
import { surroundingsOf, type Job } from '../gather/surroundings.js';
import { asObject, type JsonObject } from '../kube/json.js';
import { nameOf, namespaceOf } from '../kube/object.js';
import { SANDBOX_FAILED } from '../kube/pod-state.js';
import type { Remark } from '../manifests/read.js';
import { decide } from '../policy/decide.js';
import type { Context, Finding } from '../policy/rule.js';
import { explanationOf, findingRows, type Explanation } from './explanation.js';
import { podsOf, type Found } from './find.js';
import { podStatusOf } from './pod-status.js';
import { pinningStatusOf, type PinningStatus } from './set-status.js';

export interface Remarks {
  readonly errors: Remark[];
  readonly notes: Remark[];
}

async function contextFor({ kind, object, state }: Found, job: Job, remarks: Remarks): Promise<Context> {
  const { context, images } = await surroundingsOf(state, job, remarks);
  try {
    // A bound pod is judged on its node, and also as if it were created now.
    await images?.read([{ kind, object }, ...(kind === 'Pod' ? [{ kind, object: unbound(object) }] : [])]);
  } finally {
    await images?.close();
  }
  return context;
}

/** The UID tells a pod's events from those of an earlier pod of the same name. */
function eventsAbout(pod: JsonObject, events: readonly JsonObject[]): JsonObject[] {
  const { name, uid } = asObject(pod.metadata);
  return events.filter(
    ({ involvedObject }) => asObject(involvedObject).name === name && asObject(involvedObject).uid === uid,
  );
}

export async function explainPods(found: Found, job: Job, remarks: Remarks): Promise<Explanation> {
  const { kind, object, state } = found;
  const context = await contextFor(found, job, remarks);
  const events: JsonObject[] = [];
  const ofPod = kind === 'Pod' ? nameOf(object) : undefined;
  for await (const event of podWarnings(state, namespaceOf(object), ofPod)) events.push(event);
  // A class's pods may be anywhere in the cluster, so they are listed only if they could change the answer.
  if (kind === 'RuntimeClass' && !events.some(({ reason }) => reason === SANDBOX_FAILED)) {
    const explanation = explanationOf(kind, object, context);
    if (!explanation.findings.some(({ rule }) => rule.startsWith('handler-un'))) return explanation;
  }
  const evidence = Evidence.of(state);
  for (const event of events) evidence.addEvent(event);

  let status: Explanation['status'];
  const ofPods = new Map<string, Finding>();
  for await (const pod of podsOf(found)) {
    const findings = [...evidence.observe(pod, context)];
    if (kind === 'RuntimeClass') continue;
    const own =
      asObject(pod.status).phase === 'Failed' && kind !== 'Pod'
        ? undefined
        : podStatusOf(pod, status?.reasons.length ? [] : eventsAbout(pod, events));
    if (own && !status?.reasons.length) status = { ...own, pod: nameOf(pod) };
    if (own?.node === null && kind !== 'Pod') {
      findings.push(
        ...decide({ kind: 'Pod', object: pod }, context).findings.filter(({ rule }) => rule === 'placement-stale'),
      );
    }
    for (const finding of findings) {
      const key = `${finding.rule} ${finding.value}`;
      const message = kind === 'Pod' ? finding.message : `in the pod ${nameOf(pod)}, ${finding.message}`;
      if (!ofPods.has(key)) ofPods.set(key, { ...finding, message });
    }
  }
  const explanation = explanationOf(kind, object, evidence.inform(context));
  return { ...explanation, status, findings: [...findingRows([...ofPods.values()]), ...explanation.findings] };
}

export async function explainPinning(
  kind: PinningStatus['kind'],
  found: Found,
  job: Job,
  remarks: Remarks,
): Promise<PinningStatus> {
  const { object, state } = found;
  const objects = [...state.stored(), ...(await state.list('MachineConfigNode'))].map((stored) => stored.object);
  const status = pinningStatusOf(kind, object, objects, await contextFor(found, job, remarks));
  remarks.notes.push(...status.notes.map((message) => ({ message })));
  return status;
}
