/** The third number of a Windows version: 20348 in 10.0.20348. */
export type Build = number;

/** Each release's own name comes first. */
const RELEASES: readonly (readonly [Build, string, ...string[]])[] = [
  [14393, '2016', 'ltsc2016', '1607'],
  [17763, '2019', 'ltsc2019', '1809'],
  [18362, '1903'],
  [18363, '1909'],
  [19041, '2004'],
  [19042, '20h2'],
  [20348, '2022', 'ltsc2022'],
  [25398, '23h2'],
  [26100, '2025', 'ltsc2025'],
];

const BUILD_LABEL_VALUE = /^10\.0\.[1-9]\d{0,4}$/;
const OLDEST_BUILD = 14393;
const LARGEST_BUILD = 65535;

export function labelOf(build: Build): string {
  return `10.0.${build}`;
}

/** Whether the value is spelt as a kubelet sets the label. */
export function isBuildLabel(value: string): boolean {
  return BUILD_LABEL_VALUE.test(value);
}

export function buildOfLabel(value: string): Build | undefined {
  return isBuildLabel(value) ? Number(value.slice(5)) : undefined;
}

/** The build of a full version, with or without its revision. */
export function buildOfVersion(version: string): Build | undefined {
  return /^10\.0\.[1-9]\d{0,4}(?:\.\d+)?$/.test(version) ? parseInt(version.slice(5)) : undefined;
}

export function isReleasedBuild(build: Build): boolean {
  return RELEASES.some(([released]) => released === build);
}

/** "10.0.20348 (2022)". */
export function describeBuild(build: Build): string {
  const name = RELEASES.find(([released]) => released === build)?.[1];
  return name ? `${labelOf(build)} (${name.toUpperCase()})` : labelOf(build);
}

/** The names of Windows releases: the built-in ones and those of `windows.releases`. */
export class Releases {
  readonly #byName: ReadonlyMap<string, Build>;
  readonly #hasAdded: boolean;
  readonly #byNodeLabel = new Map<string, Build | undefined>();
  /** Oldest first. */
  readonly builds: readonly Build[];

  constructor(added: readonly (readonly [string, Build])[] = []) {
    this.#byName = new Map([
      ...RELEASES.flatMap(([build, ...names]) => names.map((name) => [name, build] as const)),
      ...added.map(([name, build]) => [name.toLowerCase(), build] as const),
    ]);
    this.#hasAdded = added.length > 0;
    this.builds = [...new Set(this.#byName.values())].sort((a, b) => a - b);
  }

  /**
   * Returns false if the text cannot name a release. Each built-in spelling has four digits in a row, or is like 23H2.
   */
  mayBeIn(text: string): boolean {
    return this.#hasAdded || /\d\d[\dhH]\d/.test(text);
  }

  /** Returns the build that one lower-case word names. The word is a release's name or a bare build number. */
  ofWord(word: string): Build | undefined {
    const number = /^\d{5}$/.test(word) ? Number(word) : NaN;
    return this.#byName.get(word) ?? (number >= OLDEST_BUILD && number <= LARGEST_BUILD ? number : undefined);
  }

  /** `parse` for the build label of a node. Every decision reads these, and a cluster has only a few, so they are kept. */
  ofNodeLabel(label: string): Build | undefined {
    if (!this.#byNodeLabel.has(label)) this.#byNodeLabel.set(label, this.parse(label));
    return this.#byNodeLabel.get(label);
  }

  /** Reads any spelling that names one build, such as `10.0.17763.805`, `ltsc2019`, `Windows Server 2019`. */
  parse(spelling: string): Build | undefined {
    const ofLabel = buildOfLabel(spelling);
    if (ofLabel !== undefined) return ofLabel;
    const text = spelling.trim().toLowerCase();
    return buildOfVersion(text) ?? this.ofWord(text) ?? this.ofWord(text.replace(/^(windows[ -]?)?(server[ -]?)?/, ''));
  }
}
