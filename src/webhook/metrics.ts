import { Counter, Gauge, Histogram, Registry, collectDefaultMetrics } from 'prom-client';
import type { Kind } from '../kube/object.js';
import type { Decision } from '../policy/decide.js';
import type { ViewSource } from '../policy/view.js';
import type { ImageCache } from '../registry/cache/cache.js';

export type Webhook = 'mutate' | 'validate';

/** Why a pod was not judged: it would take too much work, its request was too large, or too many large ones came at once. */
const NOT_JUDGED_REASONS = ['budget', 'size', 'busy'] as const;

/** The name and the help of each count that the image cache keeps. */
const IMAGE_COUNTS = [
  ['lookUps', 'lookups', 'Look-ups of an image in a registry, including those that only confirm a tag.'],
  ['failures', 'lookup_failures', 'Look-ups that failed.'],
  ['dropped', 'lookups_dropped', 'Look-ups that were not started because too many were waiting.'],
  ['hits', 'cache_hits', 'Images whose facts were already in the cache.'],
  ['missedWaits', 'missed_waits', 'Reviews that were answered without an image because its look-up took too long.'],
] as const;

/** What is read each time that Prometheus scrapes. */
export interface Observed {
  readonly source: ViewSource;
  readonly imageCache: ImageCache | undefined;
  readonly certificateExpiry: () => Date;
  readonly droppedLogLines: () => number;
}

/** The Prometheus metrics. No label takes its value from a request, so that no tenant can add series. */
export class Metrics {
  readonly #registry = new Registry();
  readonly contentType: string = this.#registry.contentType;
  readonly #requests;
  readonly #decisions;
  readonly #notJudged;
  readonly #errors;
  readonly #duration;
  readonly #idleClosed;

  constructor({ source, imageCache, certificateExpiry, droppedLogLines }: Observed) {
    const registers = [this.#registry];
    this.#requests = new Counter({
      name: 'runtimefit_requests_total',
      help: 'Reviews answered, by result: allowed, patched or denied.',
      labelNames: ['webhook', 'kind', 'result'],
      registers,
    });
    this.#decisions = new Counter({
      name: 'runtimefit_decisions_total',
      help: 'Findings, by action: deny, warn, or would-deny under mode: audit.',
      labelNames: ['kind', 'rule', 'action'],
      registers,
    });
    this.#notJudged = new Counter({
      name: 'runtimefit_not_judged_total',
      help: 'Reviews of pods and workloads that were answered without being judged, by reason: budget, size or busy.',
      labelNames: ['reason'],
      registers,
    });
    this.#errors = new Counter({
      name: 'runtimefit_errors_total',
      help: 'Requests that got an HTTP error, so that the failure policy decided.',
      labelNames: ['code'],
      registers,
    });
    // An alert on a rate misses the first event of a series that did not exist before.
    for (const code of [400, 403, 408, 413, 429, 500, 503]) this.#errors.inc({ code }, 0);
    for (const reason of NOT_JUDGED_REASONS) this.#notJudged.inc({ reason }, 0);
    this.#duration = new Histogram({
      name: 'runtimefit_request_duration_seconds',
      help: 'Time from a parsed review to its answer.',
      labelNames: ['webhook'],
      buckets: [0.0001, 0.0005, 0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2],
      registers,
    });
    new Gauge({
      name: 'runtimefit_view_age_seconds',
      help: 'Time since the API server last confirmed a watched resource.',
      labelNames: ['resource'],
      registers,
      collect() {
        this.reset();
        for (const [resource, seconds] of source.ages()) this.set({ resource }, seconds);
      },
    });
    this.#gauge(
      'runtimefit_certificate_expiry_timestamp_seconds',
      'When the certificate being served expires.',
      () => certificateExpiry().getTime() / 1000,
    );
    this.#idleClosed = new Counter({
      name: 'runtimefit_idle_connections_closed_total',
      help: 'Idle connections that were closed because there were too many.',
      registers,
    });
    this.#mirror(
      'runtimefit_log_lines_dropped_total',
      'Log lines that were dropped because nothing read the log.',
      droppedLogLines,
    );
    for (const [key, name, help] of IMAGE_COUNTS) {
      this.#mirror(`runtimefit_image_${name}_total`, help, () => imageCache?.counts[key] ?? 0);
    }
    this.#gauge('runtimefit_image_cache_images', 'Images in the cache.', () => imageCache?.size.images ?? 0);
    this.#gauge('runtimefit_image_cache_bytes', "The cache's estimated size.", () => imageCache?.size.bytes ?? 0);
    collectDefaultMetrics({ register: this.#registry, eventLoopMonitoringPrecision: 100 });
  }

  answered(webhook: Webhook, kind: Kind | 'other', { allowed, findings, patch }: Decision, seconds: number): void {
    const result = !allowed ? 'denied' : patch.length > 0 ? 'patched' : 'allowed';
    this.#requests.inc({ webhook, kind, result });
    this.#duration.observe({ webhook }, seconds);
    for (const { rule, action, wouldDeny } of findings)
      this.#decisions.inc({ kind, rule, action: wouldDeny ? 'would-deny' : action });
  }

  notJudged(reason: (typeof NOT_JUDGED_REASONS)[number]): void {
    this.#notJudged.inc({ reason });
  }

  failed(code: number): void {
    this.#errors.inc({ code });
  }

  closedIdleConnection(): void {
    this.#idleClosed.inc();
  }

  render(): Promise<string> {
    return this.#registry.metrics();
  }

  #gauge(name: string, help: string, read: () => number): void {
    new Gauge({
      name,
      help,
      registers: [this.#registry],
      collect() {
        this.set(read());
      },
    });
  }

  /** Exports a count that another part of the server keeps. */
  #mirror(name: string, help: string, read: () => number): void {
    new Counter({
      name,
      help,
      registers: [this.#registry],
      collect() {
        this.reset();
        this.inc(read());
      },
    });
  }
}
