import type { Report } from '../report/report.js';
import { listed } from '../text/quote.js';

/** Why a file in a folder is not a manifest, in the singular and the plural. */
const REASONS = {
  chart: ['chart template', 'chart templates'],
  template: ['unrendered template', 'unrendered templates'],
  patch: ['kustomize patch', 'kustomize patches'],
  other: ['other file', 'other files'],
} as const;

type Reason = keyof typeof REASONS;

/** The files that were found in folders and are not manifests. */
export class SkippedFiles {
  readonly #files = new Map<Reason, string[]>();

  /** Returns the documents that such a file gives, which are none. */
  add(file: string, reason: Reason): [] {
    const files = this.#files.get(reason) ?? [];
    files.push(file);
    this.#files.set(reason, files);
    return [];
  }

  /** Adds the count, and one note that says what the files were. */
  addTo(report: Report, { render, verbose }: { readonly render?: true; readonly verbose?: true }): void {
    if (this.#files.size === 0) return;
    const parts = [...this.#files].map(([reason, files]) => {
      report.skippedFiles += files.length;
      return `${files.length} ${REASONS[reason][files.length === 1 ? 0 : 1]} (${listed(files, verbose ? Infinity : 1)})`;
    });
    const canRender = !render && (this.#files.has('chart') || this.#files.has('patch'));
    const advice = canRender ? '. Add --render to check charts and kustomizations' : '';
    report.notes.push({ message: `skipped what is not a manifest: ${parts.join(', ')}${advice}` });
  }
}
