// All that is checked on one guest. main.js runs this in namespaces of its own.
import t from 'tap';
import { checkAgreement } from './agreement.js';
import { checkChart } from './chart.js';
import { NODE, startCluster } from './cluster.js';

// The first process of a PID namespace ignores the signals that it has no handler for.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
t.setTimeout(0);

const guest = JSON.parse(process.argv[2]);
const plane = await startCluster(guest);
const { nodeInfo, runtimeHandlers } = (await plane.get('node', NODE)).status;

await t.test(
  `${nodeInfo.containerRuntimeVersion} with kubelet ${nodeInfo.kubeletVersion}`,

  async (t) => {
    t.match(
      nodeInfo.containerRuntimeVersion,
      `containerd://${guest.containerd}.`,
      'the node runs the version asked for',
    );
    const reports = guest.containerd === '2';
    t.equal(runtimeHandlers !== undefined, reports, 'only containerd 2 reports its handlers');
    await checkAgreement(t, plane, { reports, busybox: guest.busybox });
    await checkChart(t, plane, { reports });
  },
);
process.exit(t.passing() ? 0 : 1);
