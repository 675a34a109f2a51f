/** A set of names, written with `*` for any run of characters and `?` for one. */
export class Globs {
  readonly #pattern: RegExp;

  constructor(readonly patterns: readonly string[]) {
    const alternatives = patterns.map((glob) =>
      glob
        .replace(/[^\w*?]/g, '\\$&')
        .replace(/\*+/g, '.*')
        .replaceAll('?', '.'),
    );
    this.#pattern = new RegExp(`^(?:${alternatives.join('|')})$`);
  }

  matches(name: string): boolean {
    return this.patterns.length > 0 && this.#pattern.test(name);
  }
}
