// What the words of a handler, a class name or an image tag say about Windows.
import type { Isolation } from './compatibility.js';
import { isReleasedBuild, type Build, type Releases } from './releases.js';

export interface Words {
  /** Only a Windows runtime is called this. */
  readonly windowsRuntime: boolean;
  /** `windows` or `win` as a word, which anybody may put in a name. */
  readonly saysWindows: boolean;
  readonly linuxContainers: boolean;
  readonly isolation: Isolation | undefined;
  /** Undefined where the words give none, or more than one. */
  readonly build: Build | undefined;
}

/** `windows2019` and `winserver2k22` are two words each; `darwin` and `wine` are not Windows. */
const WINDOWS_WORD = /^win(?:dows)?(?:server)?(?:core)?((?:ltsc)?\d\w*)?$/;

const LONGEST_NAME = 253;

function only<T>(values: readonly (T | undefined)[]): T | undefined {
  const distinct = new Set(values.filter((value) => value !== undefined));
  return distinct.size === 1 ? [...distinct][0] : undefined;
}

export function readWords(text: string, releases: Releases): Words {
  const words = text.slice(0, LONGEST_NAME).toLowerCase().replace('hyper-v', 'hyperv').split(/[-._]/);
  const has = (...wanted: string[]): boolean => wanted.some((word) => words.includes(word));
  const numbers = words.map((word) => (WINDOWS_WORD.exec(word)?.[1] ?? word).replace(/^2k(?=\d\d$)/, '20'));
  const hyperv = has('hyperv', 'hypervisor', 'lcow');
  // `hyperv-kata` and `cloud-hypervisor` are Linux; with a Windows build number beside it, the word is not.
  const hypervGuest = hyperv && words.some((word) => isReleasedBuild(Number(word)));
  return {
    windowsRuntime: has('runhcs', 'wcow', 'lcow') || hypervGuest,
    saysWindows: words.some((word) => WINDOWS_WORD.test(word)),
    linuxContainers: has('lcow'),
    isolation: hyperv ? 'hyperv' : has('process') ? 'process' : undefined,
    build: only(numbers.map((word) => releases.ofWord(word))),
  };
}

/**
 * The release that an image's tag names. A bare year is as often the application's (`mssql:2019`), so a number
 * counts only as `ltsc…`, as a full version, after a Windows word, or as the tag of a Windows base image.
 */
export function buildOfTag(repository: string, tag: string, releases: Releases): Build | undefined {
  const words = tag.slice(0, LONGEST_NAME).toLowerCase().split(/[-_]/);
  const isBaseImage = /(?:^|\/)(?:windows(?:\/server)?|(?:windows)?servercore|nanoserver)$/.test(repository);
  const builds = words.map((word, index) => {
    const glued = /^(?:win(?:dows)?)?(?:nano)?(?:server)?(?:core)?(?<=[a-z])((?:ltsc)?\d.*)$/.exec(word)?.[1];
    const afterWindows = /^(?:win(?:dows)?|(?:windows)?servercore|windowsserver|nanoserver)$/.test(
      words[index - 1] ?? '',
    );
    if (glued !== undefined) return releases.parse(glued);
    const build = releases.parse(word);
    if (build === undefined || word.startsWith('ltsc') || afterWindows || isBaseImage) return build;
    // No application has had a version 1809, and 10.0.<build> counts where that build was a release.
    return word === '1809' || (word.startsWith('10.0.') && releases.builds.includes(build)) ? build : undefined;
  });
  return only(builds);
}
