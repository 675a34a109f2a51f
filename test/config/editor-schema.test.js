import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { load } from 'js-yaml';
import t from 'tap';
import { editorSchema } from '../../scripts/config-schema.js';
import { ROOT } from '../support/process.js';

const read = (file) => readFileSync(join(ROOT, file), 'utf8');
const written = JSON.parse(read('charts/runtimefit/config.schema.json'));

function undescribed({ properties = {}, additionalProperties }) {
  return [
    ...Object.entries(properties).flatMap(([key, value]) => [
      ...(value.description ? [] : [key]),
      ...undescribed(value),
    ]),
    ...(additionalProperties ? undescribed(additionalProperties) : []),
  ];
}

await t.test('config.schema.json is current, and describes every key', async (t) => {
  t.strictSame(written, JSON.parse(JSON.stringify(editorSchema)), 'run scripts/chart-schema.js');
  t.strictSame(undescribed(written), [], 'add them to scripts/config-schema.js');
});

await t.test("it is a valid schema that accepts the manual's example and refuses mistakes", async (t) => {
  const isValid = new Ajv({ allowUnionTypes: true }).compile(written);
  t.ok(isValid(load(/```yaml\n([^]*?)```/.exec(read('docs/configuration.md'))[1])));
  t.notOk(isValid({ rules: { 'handler-tpyo': 'off' } }));
  t.notOk(isValid({ pods: { scope: 'every' } }));
});
