import { describeVariant } from '../../../images/platform.js';
import { quote } from '../../../text/quote.js';
import { landingReadings } from '../../programs/landing.js';
import { foreignProgram, linuxVariants, mislabelledProgram, type ProgramFault } from '../../programs/readings.js';
import type { Context, Fault, Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';

function faultOf({ container, image, variant, program, nodeArchitecture, isMatched }: ProgramFault): Fault {
  const holds = `${quote(container.image)} is published for ${describeVariant(variant)}, but its ${quote(program.path)} is built for ${program.architecture}`;
  const republish = `publish the image for linux/${program.architecture}`;
  const harm = `so ${program.isAssumed ? 'the script that is given it is likely to fail' : 'it fails'} with "exec format error" on ${nodeArchitecture} nodes`;
  const rebuild = `Build that file for ${nodeArchitecture}${linuxVariants(image).length === 1 ? `, or ${republish}` : ''}`;
  const message = isMatched
    ? `${holds}, ${harm}. ${rebuild}`
    : `${holds}, which the pod's nodes run. The manifest is what is wrong, so ${republish}`;
  return {
    path: container.path,
    value: `${container.image} ${describeVariant(variant)} ${program.path}`,
    message,
    cause: message,
    uncertain: program.isAssumed,
  };
}

export const imageBinaryMismatch: Rule<PodSubject> = {
  id: 'image-binary-mismatch',
  defaultAction: 'warn',
  summary: 'With --binaries: the program in an image is built for another architecture than its manifest says.',
  readsRegistry: true,
  *check(subject, context) {
    const readings = landingReadings(subject, context);
    const reported = new Set<string>();
    // A program that fails on some of the pod's nodes comes first, since that finding names both fixes.
    for (const find of [foreignProgram, mislabelledProgram]) {
      for (const reading of readings) {
        const program = find(reading, context);
        const fault = program && faultOf({ ...reading, program });
        if (!fault || reported.has(fault.value)) continue;
        reported.add(fault.value);
        yield fault;
      }
    }
  },
};

/**
 * This rule says that the image's manifest is wrong, so image-platform need not repeat what the manifest implies. It
 * still does if it denies, since the webhook goes by the manifest.
 */
export function isMislabelled(image: string, subject: PodSubject, context: Context): boolean {
  const { rules } = context.config;
  if (rules.get(imageBinaryMismatch.id) === 'off' || rules.get('image-platform') === 'deny') return false;
  return landingReadings(subject, context).some(
    (reading) => reading.container.image === image && mislabelledProgram(reading, context) !== undefined,
  );
}
