import t from 'tap';
import { render } from '../support/chart.js';
import { needs } from '../support/needs.js';
import { pod, review, runtimeClass } from '../support/objects.js';
import { must, tempFile } from '../support/process.js';
import { serve } from '../support/server.js';

/** Prometheus adds these to each series that it collects. */
const TARGET_LABELS = ['namespace', 'job', 'pod'];

const checkRules = (rules) => must('promtool', ['check', 'rules', tempFile('rules', rules)]);

/** The metrics and labels in a query or a legend that the server's output does not have. */
function unknownNames(query, exported) {
  const metrics = query.match(/\b[a-z]+_[a-z_]+\b(?! ?\()/g) ?? [];
  const lines = exported.split('\n').filter((line) => metrics.includes(/^\w*/.exec(line)[0]));
  const grouped = [...query.matchAll(/by \((.*?)\)/g)].flatMap(([, names]) => names.split(', '));
  const labels = [...grouped, ...(query.match(/\w+(?==~?"|\}\})/g) ?? [])];
  return [
    ...(metrics.length === 0 ? ['any metric'] : []),
    ...metrics.filter((name) => !lines.some((line) => new RegExp(`^${name}[{ ]`).test(line))),
    ...labels.filter((name) => !TARGET_LABELS.includes(name) && !lines.some((line) => line.includes(`${name}="`))),
  ];
}

await t.test('alerts and the dashboard', needs('helm', 'promtool'), async (t) => {
  const all = await render({ alerts: { enabled: true }, dashboard: { enabled: true } });
  const server = await serve(['--state=examples/cluster']);
  t.teardown(() => server.stop());
  for (const object of [pod('p', 'gvisor'), runtimeClass('a', 'Not_Valid')]) {
    await server.post('/validate', review(object));
  }
  // A server that reads files watches nothing, so it declares this gauge and has no series for it.
  const { text } = await server.ops('/metrics');
  const exported = text.replace(/^# TYPE (runtimefit_view_age_seconds) gauge/m, '$1{resource="nodes"} 0');

  await t.test('a wrong name is noticed', async (t) => {
    t.strictSame(unknownNames('sum by (kind) (rate(runtimefit_errors_total{cod="a"}[1m])) + no_such', exported), [
      'no_such',
      'kind',
      'cod',
    ]);
  });

  await t.test('each alert parses, and reads series that the server has', async (t) => {
    const [{ spec }] = all('PrometheusRule');
    t.match(await checkRules(spec), '6 rules found');
    for (const { alert, expr } of spec.groups[0].rules.filter(({ expr }) => !expr.includes('apiserver_'))) {
      t.strictSame(unknownNames(expr, exported), [], alert);
    }
  });

  await t.test("so does each of the dashboard's queries", async (t) => {
    const { data } = all('ConfigMap').find(({ metadata }) => metadata.labels.grafana_dashboard === '1');
    const { panels, templating } = JSON.parse(data['runtimefit.json']);
    const variables = templating.list.filter(({ type }) => type === 'query');
    const queries = [
      ...variables.map(({ query }) => ({ expr: /^label_values\((.*), \w+\)$/.exec(query)[1] })),
      ...panels.flatMap(({ targets }) => targets),
    ].map(({ expr, legendFormat = '' }) => ({ expr: expr.replaceAll('$__rate_interval', '5m'), legendFormat }));
    const rules = queries.map(({ expr }, index) => ({ record: `query${index}`, expr }));
    t.match(await checkRules({ groups: [{ name: 'dashboard', rules }] }), `${rules.length} rules found`);
    for (const { expr, legendFormat } of queries) {
      t.strictSame(unknownNames(`${expr} ${legendFormat}`, exported), [], expr);
    }
  });
});
