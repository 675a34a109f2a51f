// Cuts a file into its documents before any is parsed, as kubectl does, so that a broken one hides no other.
const SEPARATOR = /((?<=^|[\r\n])---[ \t]*(?:#[^\r\n]*)?(?:\r\n|\r|\n|$))/g;

export function countLines(text: string): number {
  return text.match(/\r\n|\r|\n/g)?.length ?? 0;
}

/** Cuts between JSON objects that follow one another, as `jq` and `kubectl get --watch` write them. */
function* jsonObjects(text: string): Generator<string> {
  let start = 0;
  if (/^\s*\{\s*"/.test(text)) {
    const nextObject = /\s*(?=\{)/y;
    for (let index = 0, depth = 0, isQuoted = false; index < text.length; index++) {
      const character = text[index];
      if (character === '"') isQuoted = !isQuoted;
      else if (isQuoted) index += character === '\\' ? 1 : 0;
      else if (character === '{') depth++;
      else if (character === '}' && --depth === 0) {
        nextObject.lastIndex = index + 1;
        if (!nextObject.test(text)) continue;
        yield text.slice(start, nextObject.lastIndex);
        start = nextObject.lastIndex;
      }
    }
  }
  yield text.slice(start);
}

export function* split(text: string): Generator<[text: string, firstLine: number, offset: number]> {
  let [line, offset] = [1, 0];
  for (const [index, part] of text.split(SEPARATOR).entries()) {
    const isSeparator = index % 2 === 1;
    for (const piece of jsonObjects(part)) {
      if (!isSeparator) yield [piece, line, offset];
      line += countLines(piece);
      offset += piece.length;
    }
  }
}
