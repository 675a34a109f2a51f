import { clip, printable, quote } from '../text/quote.js';

/** A shorter value is more likely to be part of an ordinary word than to be worth hiding. */
const SHORTEST = 3;

/** Hides the values that a release took from Secrets, except those in `shown`, which is the faulty field. */
export function withoutSecrets(text: string, secrets: readonly string[] = [], shown = ''): string {
  const hidden = secrets
    .filter((secret) => secret.length >= SHORTEST && !shown.includes(secret))
    .flatMap((secret) => [secret, quote(secret).slice(1, -1), printable(clip(secret))]);
  // The longest goes first, or hiding a part of it would leave the rest.
  return hidden.sort((a, b) => b.length - a.length).reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
}
