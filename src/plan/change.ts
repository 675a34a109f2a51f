// A change to the fleet, as the flags give it.
import { NODE_ARCHITECTURES } from '../images/architecture.js';
import { InputError } from '../text/errors.js';
import { quote } from '../text/quote.js';
import { describeBuild, type Build, type Releases } from '../windows/releases.js';

export interface ChangeFlags {
  readonly retire?: readonly string[];
  readonly add?: readonly string[];
  readonly retirePool?: readonly string[];
  readonly retireClass?: readonly string[];
}

/** The build of a Windows node, or the architecture of a Linux node. */
export type NodePlatform = Build | string;

export interface Change {
  readonly retire: readonly NodePlatform[];
  readonly add: readonly NodePlatform[];
  readonly retirePools: readonly string[];
  readonly retireClasses: readonly string[];
}

export function osOf(platform: NodePlatform): string {
  return typeof platform === 'string' ? 'linux' : 'windows';
}

/** Such as "linux/arm64" or "10.0.20348 (2022)". */
export function describePlatform(platform: NodePlatform): string {
  return typeof platform === 'string' ? `linux/${platform}` : describeBuild(platform);
}

/** The year of a long-term release, such as `2025`. Any other build goes by its number. */
export function releaseName(build: Build): string {
  return /\((20\d\d)\)/.exec(describeBuild(build))?.[1] ?? String(build);
}

function valuesOf(flags: readonly string[] = []): string[] {
  return [...new Set(flags.flatMap((text) => text.split(',')).map((text) => text.trim()))];
}

function parsePlatforms(flag: string, texts: readonly string[] | undefined, releases: Releases): NodePlatform[] {
  const platforms = valuesOf(texts).map((text) => {
    const architecture = text.toLowerCase().replace(/^linux\//, '');
    const platform = NODE_ARCHITECTURES.includes(architecture) ? architecture : releases.parse(text);
    if (platform !== undefined) return platform;
    throw new InputError(
      `${flag}: ${quote(text)} is not a Windows version or an architecture. Write a release such as ltsc2022, a build such as 10.0.20348, or one of ${NODE_ARCHITECTURES.join(', ')}`,
    );
  });
  return [...new Set(platforms)];
}

export function parseChange(flags: ChangeFlags, releases: Releases): Change {
  const change = {
    retire: parsePlatforms('--retire', flags.retire, releases),
    add: parsePlatforms('--add', flags.add, releases),
    retirePools: valuesOf(flags.retirePool),
    retireClasses: valuesOf(flags.retireClass),
  };
  if (Object.values(change).every(({ length }) => length === 0)) {
    throw new InputError(
      'say what changes with --retire, --add, --retire-pool or --retire-class, as in --retire ltsc2019',
    );
  }
  const both = change.retire.find((platform) => change.add.includes(platform));
  if (both !== undefined) throw new InputError(`${describePlatform(both)} is given to both --retire and --add`);
  return change;
}
