// The label selectors that kubectl takes after -l.
import type { Requirement } from '../../kube/selector.js';
import { InputError } from '../../text/errors.js';
import { quote } from '../../text/quote.js';

const WORD = String.raw`[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?`;
const KEY = `(?<key>(?:${WORD}/)?${WORD})`;
const VALUE = String.raw`\s*(?:${WORD}\s*)?`;
const VALUES = String.raw`\s*\((?<values>${VALUE}(?:,${VALUE})*)\)`;

const FORMS = Object.entries({
  Exists: KEY,
  DoesNotExist: String.raw`!\s*${KEY}`,
  In: String.raw`${KEY}\s*==?(?<values>${VALUE})`,
  NotIn: String.raw`${KEY}\s*!=(?<values>${VALUE})`,
  Gt: String.raw`${KEY}\s*>(?<values>\s*\d+)`,
  Lt: String.raw`${KEY}\s*<(?<values>\s*\d+)`,
})
  .concat([
    ['In', String.raw`${KEY}\s+in${VALUES}`],
    ['NotIn', String.raw`${KEY}\s+notin${VALUES}`],
  ])
  .map(([operator, form]) => ({ operator, form: new RegExp(`^${form}$`) }));

function parseRequirement(text: string): Requirement {
  for (const { operator, form } of FORMS) {
    const { key, values } = form.exec(text)?.groups ?? {};
    if (key !== undefined) return { key, operator, values: new Set(values?.split(',').map((value) => value.trim())) };
  }
  throw new InputError(
    `--selector: ${quote(text)} is not a label requirement. Write app=web, app!=web, "app in (web,api)", app or !app, with commas between them`,
  );
}

/** The empty selector has no requirements, and so matches everything. */
export function parseLabelSelector(text: string): Requirement[] {
  // A comma inside parentheses separates values, not requirements.
  return text.trim() === '' ? [] : text.split(/,(?![^()]*\))/).map((part) => parseRequirement(part.trim()));
}
