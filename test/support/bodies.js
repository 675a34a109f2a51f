// Bodies just under the size limit, in the shapes that cost a JSON parser most.
const SIZE = 7 * 2 ** 20 - 1024;

export const HOSTILE_BODIES = {
  'empty objects': Buffer.from(`[${'{},'.repeat(SIZE / 3 - 1)}{}]`),
  nesting: Buffer.from('['.repeat(SIZE / 2) + ']'.repeat(SIZE / 2)),
  keys: Buffer.from(`{${Array.from({ length: 600_000 }, (_, index) => `"${index}":0`)}}`),
};
