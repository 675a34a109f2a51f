// Runs the work of `check` in this process, from inside a folder that a test made.
import { dump } from 'js-yaml';
import { checkPaths } from '#dist/check/check.js';

export const yaml = (...objects) => objects.map((object) => dump(object)).join('---\n');
export const chartFile = (name, more = '') => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${more}`;

export async function checkIn(folder, paths = ['.'], settings = {}) {
  const before = process.cwd();
  process.chdir(folder);
  try {
    return await checkPaths(paths, settings, () => {});
  } finally {
    process.chdir(before);
  }
}

export const verdicts = ({ findings }) =>
  findings.map(({ file, line, action, rule }) => `${file}:${line} ${action} ${rule}`);
