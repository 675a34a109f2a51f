// The API server here is a map that checks preconditions, so that a test can order the requests of two audits.
import fc from 'fast-check';
import t from 'tap';
import { ApiError } from '#dist/cluster/api-error.js';
import { publishReports } from '#dist/publish/publish.js';
import { Report } from '#dist/report/report.js';
import { SEED } from '../support/property.js';

const START = Date.now() - 3_600_000;

class Reports {
  objects = new Map();
  #version = 0;

  /** Each request takes effect when the promise from `turn` resolves. */
  clientWith(turn) {
    const later = (step) => turn().then(step);
    const { objects } = this;
    return {
      async *pages(path) {
        const isListed = (key) =>
          key.replace(/\/[^/]+$/, '') === path || path === key.replace(/namespaces\/.*/, 'reports');
        yield await later(() => ({ items: [...objects].filter(([key]) => isListed(key)).map(([, item]) => item) }));
      },
      apply: (path, body) => later(() => (this.#require(path, body.metadata), this.#put(path, body))),
      request: (method, path, { body }) =>
        later(() => {
          if (method === 'POST') {
            const key = `${path}/${body.metadata.name}`;
            if (objects.has(key)) throw new ApiError('exists', 409, { reason: 'AlreadyExists' });
            return this.#put(key, body);
          }
          if (!objects.has(path)) throw new ApiError('absent', 404);
          this.#require(path, body.preconditions);
          return objects.delete(path);
        }),
    };
  }

  #require(path, { resourceVersion }) {
    const stored = this.objects.get(path)?.metadata.resourceVersion;
    if (resourceVersion !== undefined && resourceVersion !== stored) throw new ApiError('changed', 409);
  }

  #put(path, body) {
    const object = { ...body, metadata: { ...body.metadata, resourceVersion: ++this.#version } };
    this.objects.set(path, object);
    return object;
  }

  /** Publishes one finding in each of the namespaces, with the audit's minute as its message. */
  async publish({ minute, namespaces, only, hidden = [], turn = async () => {} }) {
    const report = new Report();
    for (const namespace of namespaces) {
      report.add({ rule: 'r', action: 'warn', path: [], message: `${minute}` }, { kind: 'Pod', namespace, name: 'p' });
    }
    const cluster = { client: this.clientWith(turn), hidden: new Set(hidden) };
    await publishReports(report, cluster, only, new Date(START + minute * 60_000));
    return [...report.errors, ...report.notes].map(({ message }) => message).join('\n');
  }

  minutes() {
    const stored = [...this.objects.values()].filter(({ kind }) => kind === 'Report');
    return stored.map(({ metadata, results }) => `${metadata.namespace} ${results[0].message}`).sort();
  }
}

await t.test('however two audits interleave, the reports end as those of the one that began later', async (t) => {
  const namespaces = fc.subarray(['a', 'b', 'c']);
  const property = fc.asyncProperty(
    fc.scheduler(),
    fc.tuple(namespaces, namespaces, namespaces),
    async (order, found) => {
      const reports = new Reports();
      await reports.publish({ minute: 0, namespaces: found[0] });
      const turn = () => order.schedule(Promise.resolve());
      const both = [1, 2].map((minute) => reports.publish({ minute, namespaces: found[minute], turn }));
      const said = await order.waitFor(Promise.all(both));
      const isRight = reports.minutes().join() === found[2].map((name) => `${name} 2`).join();
      return isRight && said.every((text) => text.startsWith('--publish'));
    },
  );
  await t.resolves(fc.assert(property, { seed: SEED, numRuns: 500 }));
});

await t.test('audits of one namespace and of all', async (t) => {
  const reports = new Reports();
  await reports.publish({ minute: 2, namespaces: ['a'], only: 'a' });
  t.match(await reports.publish({ minute: 1, namespaces: ['b'] }), 'kept the reports of a later audit in 1 namespace');
  t.strictSame(reports.minutes(), ['a 2', 'b 1']);
  await reports.publish({ minute: 4, namespaces: [] });
  t.match(await reports.publish({ minute: 3, namespaces: ['a'], only: 'a' }), 'an audit that began later');
  t.strictSame(reports.minutes(), []);
});

await t.test('reports that were written under a clock far ahead are replaced', async (t) => {
  const reports = new Reports();
  await reports.publish({ minute: 600, namespaces: ['a'] });
  await reports.publish({ minute: 1, namespaces: ['a'] });
  t.strictSame(reports.minutes(), ['a 1']);
});

await t.test("a kind that older roles do not cover does not stop an audit's reports", async (t) => {
  const reports = new Reports();
  await reports.publish({ minute: 1, namespaces: ['a'], hidden: ['Rollout', 'NodePool'] });
  t.match(await reports.publish({ minute: 2, namespaces: [], hidden: ['Rollout', 'Pod'] }), 'could not list pods.');
  t.strictSame(reports.minutes(), ['a 1']);
});
