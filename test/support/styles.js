// Writes objects in the many ways that people and tools write manifests.
import fc from 'fast-check';
import { Document, isCollection, isScalar, visit } from 'yaml';
import { list } from './objects.js';

export const styles = fc.record({
  syntax: fc.constantFrom('block', 'block', 'mixed', 'flow', 'json'),
  indent: fc.constantFrom(2, 4, 3, '\t', 0),
  indentSeq: fc.boolean(),
  lineWidth: fc.constantFrom(80, 30, 0),
  trailingComma: fc.boolean(),
  lineBreak: fc.constantFrom('\n', '\n', '\r\n', '\r'),
  isList: fc.boolean(),
  endsLine: fc.boolean(),
  /** Each node of the document takes its quotes, comments and brackets from the next of these. */
  dice: fc.array(fc.nat(15), { minLength: 1, maxLength: 23 }),
});

function asYaml(value, { syntax, indent, dice, ...options }) {
  const document = new Document(value, { version: '1.1', aliasDuplicateObjects: false });
  let count = 0;
  visit(document, {
    Node(key, node) {
      const roll = dice[count++ % dice.length];
      if (isCollection(node)) node.flow = syntax === 'flow' || (syntax === 'mixed' && key !== null && roll < 4);
      if (isScalar(node) && typeof node.value === 'string') {
        node.type = { 1: 'QUOTE_SINGLE', 2: 'QUOTE_DOUBLE', 3: key === 'key' ? undefined : 'BLOCK_LITERAL' }[roll];
      }
      if (roll === 4 && key !== 'key' && isScalar(node)) node.comment = ` after ${count}: [it's, *so`;
      if (roll === 5 && key !== 'value') node.commentBefore = ` above ${count} &so`;
      if (roll === 6 && key !== 'value') node.spaceBefore = true;
    },
  });
  const { indentSeq, lineWidth, trailingComma } = options;
  return document.toString({ indent: Number(indent) || 2, indentSeq, lineWidth, trailingComma, directives: false });
}

export function written(objects, style) {
  const values = style.isList ? [list(objects)] : objects;
  const text =
    style.syntax === 'json'
      ? values.map((value) => `${JSON.stringify(value, undefined, style.indent)}\n`).join('')
      : values.map((value) => asYaml(value, style)).join('--- # next\n');
  return (style.endsLine ? text : text.slice(0, -1)).replaceAll('\n', style.lineBreak);
}
