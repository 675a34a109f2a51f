// Runs the commands of a guide, one block at a time.
import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { COMMAND, ROOT, run, tempFolder } from './process.js';

/** `registry` stands in for registry.example.com. `files` go into the folder in which the commands run. */
export function openGuide(t, page, { plane, registry, files }) {
  const text = readFileSync(join(ROOT, page), 'utf8').replaceAll('registry.example.com', registry.host);
  const blocks = (language) =>
    [...text.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(([, block]) => block);
  const commands = blocks('sh');
  const cwd = tempFolder({ ...files, 'bin/runtimefit': `#!/bin/sh\nexec '${process.execPath}' '${COMMAND}' "$@"\n` });
  chmodSync(join(cwd, 'bin/runtimefit'), 0o755);
  symlinkSync(join(ROOT, 'examples'), join(cwd, 'examples'));
  const env = { ...plane.env, PATH: `${cwd}/bin:${process.env.PATH}`, NODE_EXTRA_CA_CERTS: registry.caFile };

  /** Runs the next block, and expects this exit code and a match of its output. */
  async function next(code, stdout = String) {
    const command = commands.shift();
    const result = await run('sh', ['-ec', command], { cwd, env });
    const found = { code: result.code, stdout: result.stdout, stderr: result.stderr };
    t.match(found, { code, stdout }, command.split('\n')[0]);
    return result.stdout;
  }
  return { cwd, blocks, commands, next };
}
