import { isDnsLabel, isDnsSubdomain } from '../../../kube/names.js';
import { countNodes } from '../../../kube/node-group.js';
import { hasHandler, runsDocker } from '../../../kube/node.js';
import { quote } from '../../../text/quote.js';
import type { Rule } from '../../rule.js';
import type { ClassSubject } from '../../subjects/class.js';
import { peerNodes } from '../../subjects/handler-use.js';

/** The handlers that containerd or CRI-O have without any setting up. */
const BUILT_IN = new Set(['runc', 'crun', 'runhcs-wcow-process']);

export const handlerUnverified: Rule<ClassSubject> = {
  id: 'handler-unverified',
  defaultAction: 'warn',
  summary: "No node can confirm a new class's handler.",
  exclusive: true,
  *check(subject, { config }) {
    const { handler, handlerPath: path, runtimeClass } = subject;
    if (subject.old || !isDnsLabel(handler)) return;
    const peers = peerNodes(subject);
    const silent = peers.filter(({ sample }) => hasHandler(sample, handler) === undefined);
    const confirming = peers.filter(({ sample }) => hasHandler(sample, handler));
    const docker = silent.filter(({ sample }) => runsDocker(sample));
    // The name goes into a command that the reader may paste into a shell.
    const probe = `\`runtimefit probe runtimeclass/${isDnsSubdomain(runtimeClass.name) ? runtimeClass.name : 'NAME'}\``;
    if (docker.length > 0) {
      if (handler === 'docker' || confirming.some(({ sample }) => runsDocker(sample))) return;
      const nodes =
        docker.length === peers.length
          ? 'every node that the class fits runs'
          : `${countNodes(docker)} of the class's ${countNodes(peers)} nodes run`;
      yield {
        path,
        value: handler,
        message: `${nodes} Docker, which by default takes only the handler "docker", not ${quote(handler)}. Use nodes with containerd or CRI-O, or test the class with ${probe}`,
        cause: nodes,
      };
    } else if (silent.length > 0 && confirming.length === 0) {
      if (BUILT_IN.has(handler) || config.windows.handlers.has(handler)) return;
      yield {
        path,
        value: handler,
        message: `no node can confirm ${quote(handler)}, because the class's nodes do not report their handlers, as with containerd 1.x. Once the class exists, test it with ${probe}`,
        cause: 'no report',
      };
    }
  },
};
