// What the words of a handler, a class name or an image tag say about Windows.
import type { Isolation } from './compatibility.js';
import { isReleasedBuild, type Build, type Releases } from './releases.js';

export interface Words {
  /** The text has a word that only the name of a Windows runtime would have. */
  readonly windowsRuntime: boolean;
  /** The text has the word `windows` or `win`, which anybody may put in a name. */
  readonly saysWindows: boolean;
  readonly linuxContainers: boolean;
  /** The text names a runtime for WebAssembly. */
  readonly wasmRuntime: boolean;
  readonly isolation: Isolation | undefined;
  /** This is undefined if the text names no build, or more than one. */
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
  // `hyperv-kata` and `cloud-hypervisor` are Linux runtimes, so such a word means Windows only beside a Windows build.
  const hypervGuest = hyperv && words.some((word) => isReleasedBuild(Number(word)));
  return {
    windowsRuntime: has('runhcs', 'wcow', 'lcow') || hypervGuest,
    saysWindows: words.some((word) => WINDOWS_WORD.test(word)),
    linuxContainers: has('lcow'),
    wasmRuntime:
      has('spin', 'slight', 'lunatic', 'wws', 'wamr', 'wasi', 'runwasi') || words.some((word) => word.includes('wasm')),
    isolation: hyperv ? 'hyperv' : has('process') ? 'process' : undefined,
    build: only(numbers.map((word) => releases.ofWord(word))),
  };
}

/** What an image's tag suggests. */
export interface TagHint {
  readonly build: Build;
  /** False where the tag is only a number, such as 1809, which a Linux image may have as a version of its own. */
  readonly saysWindows: boolean;
}

/**
 * The release that an image's tag names. A bare year is as often the application's (`mssql:2019`), so a number
 * counts only as `ltsc…`, as a full version, after a Windows word, or as the tag of a Windows base image.
 */
export function readTag(repository: string, tag: string, releases: Releases): TagHint | undefined {
  const words = tag.slice(0, LONGEST_NAME).toLowerCase().split(/[-_]/);
  const isBaseImage = /(?:^|\/)(?:windows(?:\/server)?|(?:windows)?servercore|nanoserver)$/.test(repository);
  const hints = words.flatMap((word, index): TagHint[] => {
    const glued = /^(?:win(?:dows)?)?(?:nano)?(?:server)?(?:core)?(?<=[a-z])((?:ltsc)?\d.*)$/.exec(word)?.[1];
    const afterWindows = /^(?:win(?:dows)?|(?:windows)?servercore|windowsserver|nanoserver)$/.test(
      words[index - 1] ?? '',
    );
    const build = releases.parse(glued ?? word);
    if (build === undefined) return [];
    const saysWindows = /^(?:ltsc|win|nanoserver|servercore)/.test(word) || afterWindows || isBaseImage;
    const isRelease = word === '1809' || (word.startsWith('10.0.') && releases.builds.includes(build));
    return saysWindows || isRelease || glued !== undefined ? [{ build, saysWindows }] : [];
  });
  const build = only(hints.map((hint) => hint.build));
  return build === undefined ? undefined : { build, saysWindows: hints.some((hint) => hint.saysWindows) };
}
