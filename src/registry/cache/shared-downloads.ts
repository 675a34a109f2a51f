// The downloads of one command: each document once, a few at a time, and none from a host that has stopped answering.
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { download, type Document, type Download } from '../download.js';
import { isFailure, type RegistryError } from '../http/transport.js';

export const MOST_AT_ONCE = 32;
const KEPT_BYTES = 16 * 2 ** 20;
/** A host that leaves this many requests in a row unanswered is left alone for the length of one time-out. */
const MOST_SILENCES = 2;

/** What is known of whether a host answers. */
interface Health {
  answers: number;
  silences: number;
  pause?: { readonly until: number; readonly failure: RegistryError };
}

/** A silent host is paused, or each of its images would wait for the time-out in turn. */
function pausingSilentHosts(timeoutMs: number): Download {
  const hosts = new Map<string, Health>();
  return async (repository, name, call) => {
    const health = hosts.get(repository.host) ?? { answers: 0, silences: 0 };
    hosts.set(repository.host, health);
    if (health.pause && performance.now() < health.pause.until) throw health.pause.failure;
    const answersBefore = health.answers;
    try {
      const document = await download(repository, name, call);
      Object.assign(health, { answers: health.answers + 1, silences: 0, pause: undefined });
      return document;
    } catch (error) {
      if (isFailure(error, 'silent') && health.answers === answersBefore && ++health.silences >= MOST_SILENCES) {
        health.pause = { until: performance.now() + timeoutMs, failure: error };
      }
      throw error;
    }
  };
}

export function sharedDownloads(timeoutMs: number): Download {
  const [inTurn, ask] = [pLimit(MOST_AT_ONCE), pausingSilentHosts(timeoutMs)];
  const documents = new LRUCache<string, Document, Parameters<Download>>({
    maxSize: KEPT_BYTES,
    sizeCalculation: ({ size }) => size,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => inTurn(ask, ...context),
  });
  return async (repository, name, call) => {
    const keyOf = (id: string): string => `${repository.key} ${name.type}/${id}`;
    const document = await documents.fetch(keyOf(name.id), { context: [repository, name, call] });
    if (document && document.digest !== name.id) documents.set(keyOf(document.digest), document);
    return document;
  };
}
