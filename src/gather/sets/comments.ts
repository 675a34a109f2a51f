// The comment after a pinned image. A set holds only digests, so this is the one record of where a digest came from.
import { printable } from '../../text/quote.js';

export interface Comment {
  /**
   * Each says why the digest is pinned: `1.4`, `1.4 for linux/arm64`, `linux/arm64`, `release: 4.18.3` or
   * `component: etcd`. Only the first two forms name a tag.
   */
  readonly origins: readonly string[];
  /** Whatever else a person wrote there. */
  readonly remark: string;
}

export interface RecordedTag {
  readonly tag: string;
  /** Set if one variant was picked from the tag's index, as in `windows/amd64 10.0.20348 (2022)`. */
  readonly platform: string | undefined;
}

export const NO_COMMENT: Comment = { origins: [], remark: '' };

const PLATFORM = String.raw`\w+/\w+(?:/[\w.]+)?(?: \d+\.\d+\.\d+(?: \(\w+\))?)?`;
const TAGGED = new RegExp(String.raw`^(\w[\w.-]{0,127})(?: for (${PLATFORM}))?$`);
const PICKED = new RegExp(`^${PLATFORM}$`);
const OF_RELEASE = /^(release|component): ([\w.+-]+)$/;

export function recordedTag(origin: string): RecordedTag | undefined {
  const [, tag, platform] = TAGGED.exec(origin) ?? [];
  return tag === undefined ? undefined : { tag, platform };
}

/** The space after the colon keeps this from ever being read as a tag. */
export function releaseOrigin(role: 'release' | 'component', name: string): string {
  return `${role}: ${name.replace(/[^\w.+-]/g, '_') || '_'}`;
}

export function isOfRelease({ origins }: Comment): boolean {
  return origins.some((origin) => OF_RELEASE.test(origin));
}

export function componentOf(origin: string): string | undefined {
  const [, role, name] = OF_RELEASE.exec(origin) ?? [];
  return role === 'component' ? name : undefined;
}

/** Reads the text after "#". Origins come first, between commas. The remark starts at a second "#" or at other words. */
export function parseComment(text: string): Comment {
  const [head = '', ...tail] = text.split('#');
  const items = head.split(',');
  const tidy = items.map((item) => item.trim().replace(/\s+/g, ' '));
  const end = tidy.findIndex((item) => ![TAGGED, PICKED, OF_RELEASE].some((form) => form.test(item)));
  const rest = end < 0 ? tail : [items.slice(end).join(','), ...tail];
  return {
    origins: end < 0 ? tidy : tidy.slice(0, end),
    remark: rest
      .join('#')
      .replace(/^\s*#?/, '')
      .trim(),
  };
}

/** The comment as it follows a name, with its leading " # ". It is empty if there is nothing to say. */
export function formatComment({ origins, remark }: Comment): string {
  if (origins.length === 0 && remark === '') return '';
  const isPlain = origins.length === 0 && parseComment(remark).origins.length === 0;
  const words = [origins.join(', '), remark && (isPlain ? remark : `# ${remark}`)];
  return ` # ${printable(words.filter(Boolean).join(' '))}`;
}

export function mergeComments(first: Comment, second: Comment): Comment {
  return {
    origins: [...new Set([...first.origins, ...second.origins])],
    remark: [...new Set([first.remark, second.remark])].filter(Boolean).join('; '),
  };
}

/** The comment of a variant that was picked from the commented image. */
export function forPlatform({ origins, remark }: Comment, platform: string): Comment {
  const picked = origins.flatMap((origin) => {
    const recorded = recordedTag(origin);
    return recorded ? `${recorded.tag} for ${recorded.platform ?? platform}` : [];
  });
  return { origins: picked.length > 0 ? picked : [platform], remark };
}
