import { Counter, Gauge, Histogram, Registry, collectDefaultMetrics } from 'prom-client';
import type { Kind } from '../kube/object.js';
import type { Decision } from '../policy/decide.js';
import type { ViewSource } from '../policy/view.js';

export type Webhook = 'mutate' | 'validate';

/** Answers are counted in batches, which costs a third of counting each between other work. */
const BATCH = 256;

/** What is read each time that Prometheus scrapes. */
export interface Observed {
  readonly source: ViewSource;
  readonly certificateExpiry: () => Date;
  readonly droppedLogLines: () => number;
}

/** Every label takes its values from a list of ours, never from a request. */
export class Metrics {
  readonly #registry = new Registry();
  readonly contentType: string = this.#registry.contentType;
  readonly #uncounted: (readonly [Webhook, string, result: string, seconds: number])[] = [];
  readonly #requests;
  readonly #decisions;
  readonly #errors;
  readonly #duration;
  readonly #idleClosed;

  constructor({ source, certificateExpiry, droppedLogLines }: Observed) {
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
    this.#errors = new Counter({
      name: 'runtimefit_errors_total',
      help: 'Requests that got an HTTP error, so that the failure policy decided.',
      labelNames: ['code'],
      registers,
    });
    // An alert on a rate misses the first event of a series that did not exist before.
    for (const code of [400, 403, 408, 413, 429, 500, 503]) this.#errors.inc({ code }, 0);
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
    new Gauge({
      name: 'runtimefit_certificate_expiry_timestamp_seconds',
      help: 'When the certificate being served expires.',
      registers,
      collect() {
        this.set(certificateExpiry().getTime() / 1000);
      },
    });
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
    collectDefaultMetrics({ register: this.#registry, eventLoopMonitoringPrecision: 100 });
  }

  answered(webhook: Webhook, kind: Kind | 'other', { allowed, findings, patch }: Decision, seconds: number): void {
    const result = !allowed ? 'denied' : patch.length > 0 ? 'patched' : 'allowed';
    if (this.#uncounted.push([webhook, kind, result, seconds]) >= BATCH) this.#count();
    for (const { rule, action, wouldDeny } of findings)
      this.#decisions.inc({ kind, rule, action: wouldDeny ? 'would-deny' : action });
  }

  failed(code: number): void {
    this.#errors.inc({ code });
  }

  closedIdleConnection(): void {
    this.#idleClosed.inc();
  }

  render(): Promise<string> {
    this.#count();
    return this.#registry.metrics();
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

  #count(): void {
    for (const [webhook, kind, result, seconds] of this.#uncounted.splice(0)) {
      this.#requests.inc({ webhook, kind, result });
      this.#duration.observe({ webhook }, seconds);
    }
  }
}
