// Reads the programs in images' layers for `--binaries`, so that deciding itself does no input or output.
import pLimit from 'p-limit';
import { LayerCache } from '../../binaries/layer-cache.js';
import { findPrograms } from '../../binaries/search.js';
import { programKey, type ProgramFacts } from '../../images/programs/facts.js';
import { parseImage } from '../../images/reference.js';
import { namespaceOf } from '../../kube/object.js';
import type { Remark } from '../../manifests/read.js';
import { podsToJudge, type Request } from '../../policy/decide.js';
import type { Known, Reading } from '../../policy/programs/readings.js';
import { wantedReadings } from '../../policy/wanted-programs.js';
import type { Context } from '../../policy/rule.js';
import type { RegistryClient } from '../../registry/client.js';
import { RegistryError } from '../../registry/http/transport.js';
import { InputError } from '../../text/errors.js';
import { listed } from '../../text/quote.js';
import { unbound } from '../cluster/pod-shape.js';
import type { Progress } from '../progress.js';

/** Each search holds the listings of one image's layers, and unpacking keeps a core busy. */
const MOST_AT_ONCE = 4;

export class ProgramReader {
  readonly facts = new Map<string, ProgramFacts>();
  /** A registry did not serve a part of an image, so another run may find more. */
  hasFailed = false;
  readonly #layers = new LayerCache();
  readonly #limit = pLimit(MOST_AT_ONCE);
  readonly #searches = new Map<string, Promise<ProgramFacts>>();
  /** The images that each cause left unread. */
  readonly #unread = new Map<string, Set<string>>();

  constructor(
    private readonly client: RegistryClient,
    private readonly progress: Progress,
  ) {}

  /** Reads for the nodes that each pod can land on. A bound pod also stands for the next one, which may land elsewhere. */
  readPods(requests: readonly Request[], context: Context & Known): Promise<void> {
    const readings = requests.flatMap((request) => {
      const namespace = request.namespace ?? namespaceOf(request.object);
      return [...new Set([request.object, unbound(request.object)])]
        .flatMap((object) => podsToJudge({ ...request, object }, context))
        .flatMap((pod) => wantedReadings(pod, namespace, context));
    });
    return this.read(readings);
  }

  async read(readings: readonly Reading[]): Promise<void> {
    await Promise.all(readings.map((reading) => this.#need(reading)));
  }

  /** One note for each cause that left programs unread. */
  notes(): Remark[] {
    const messages = [...this.#unread].map(
      ([cause, images]) => `a program of ${listed([...images].sort())} was not read: ${cause}`,
    );
    return messages.sort().map((message) => ({ message }));
  }

  async #need(reading: Reading): Promise<void> {
    const key = programKey(reading.variant, reading.start);
    const search = this.#searches.get(key) ?? this.#limit(() => this.#search(reading));
    this.#searches.set(key, search);
    const facts = await search;
    this.facts.set(key, facts);
    this.progress(`reading programs: ${this.facts.size} of ${this.#searches.size}`);
    if (facts.unread === undefined) return;
    this.#unread.set(facts.unread, (this.#unread.get(facts.unread) ?? new Set<string>()).add(reading.container.image));
  }

  async #search({ container, variant, start }: Reading): Promise<ProgramFacts> {
    const { client } = this;
    const image = parseImage(container.image);
    if ('fault' in image) return { programs: [], unread: `it ${image.fault}` };
    try {
      const { layers = [] } = await client.withLayers(image, variant);
      const files = this.#layers.filesOf(layers, (layer) => client.blob(image, layer));
      const { programs, obstacle } = await findPrograms(start, await client.configOf(image, variant), files);
      return { programs, unread: obstacle && this.#causeOf(obstacle) };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { programs: [], unread: this.#causeOf(error) };
    }
  }

  #causeOf(error: InputError): string {
    this.hasFailed ||= error instanceof RegistryError;
    return error.message;
  }
}
