// Reads unquoted values as kubectl does: by YAML 1.1 without dates or base 60, and with Go's integer prefixes.
import { FAILSAFE_SCHEMA, Type, type Schema } from 'js-yaml';

const NULL = /^(?:~|null|Null|NULL)$/;
const TRUE = /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;

/** Stands in for `<<`. Each use gets a key of its own, so that merges keep their place among a mapping's keys. */
export const MERGE_KEY = '\0<<';
let merges = 0;

function numberOf(text: string | null): number {
  if (text === null || !/^[-+.\d]/.test(text)) return NaN;
  const [, sign = '', digits = ''] = /^([-+]?)(.*)$/.exec(text.replaceAll('_', '')) ?? [];
  const isNumber = /^(?:0x[\da-f]+|0o[0-7]+|0b[01]+|(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?)$/i.test(digits);
  const magnitude = /^0[0-7]+$/.test(digits) ? parseInt(digits, 8) : isNumber ? Number(digits) : NaN;
  return sign === '-' ? -magnitude : magnitude;
}

function scalar(tag: string, resolve: (text: string | null) => boolean, construct: (text: string) => unknown): Type {
  return new Type(`tag:yaml.org,2002:${tag}`, { kind: 'scalar', resolve, construct });
}

const isNumber = (text: string | null): boolean => Number.isFinite(numberOf(text));

export const KUBECTL_SCHEMA: Schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar(
      'null',
      (text) => text === null || NULL.test(text),
      () => null,
    ),
    scalar(
      'bool',
      (text) => TRUE.test(text ?? '') || FALSE.test(text ?? ''),
      (text) => TRUE.test(text),
    ),
    scalar('float', isNumber, numberOf),
    scalar(
      'mergekey',
      (text) => text === '<<',
      () => `${MERGE_KEY}${merges++}`,
    ),
  ],
  explicit: [
    scalar('int', isNumber, numberOf),
    scalar(
      'binary',
      () => true,
      (text) => Buffer.from(text, 'base64').toString(),
    ),
    // kubectl ignores a tag that it does not know.
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  ],
});
