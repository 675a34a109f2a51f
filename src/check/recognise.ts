// Tells manifests from the other YAML and JSON files of a repository.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isObject } from '../kube/json.js';
import type { Document } from '../manifests/yaml.js';

export const CHART_FILE = 'Chart.yaml';

const API_VERSION = /\bapiVersion["']?\s*:\s*["']?(?:[\w.-]+\/)?v\d/;
const KIND = /\bkind["']?\s*:/;

/** A test that is cheaper than parsing. Without its NUL characters, UTF-16 that lacks a byte order mark is seen too. */
export function mayHoldManifest(text: string): boolean {
  return /apiVersion|kind/i.test(text.replaceAll('\0', ''));
}

/**
 * Whether a document was plainly meant as a Kubernetes object, even if it is broken. One telling key is not enough:
 * a values file may have `kind`, and Chart.yaml has `apiVersion`.
 */
export function isMeantAsManifest(document: Document): boolean {
  if ('error' in document) {
    const text = document.text.replaceAll('\0', '');
    return API_VERSION.test(text) && KIND.test(text);
  }
  const { value } = document;
  if (!isObject(value)) return false;
  const count = (...keys: string[]): number => keys.filter((key) => Object.hasOwn(value, key)).length;
  const typeKeys = count('apiVersion', 'kind');
  return typeKeys > 0 && typeKeys + count('metadata', 'spec') > 1;
}

function isChart(folder: string): boolean {
  return existsSync(join(folder, CHART_FILE));
}

/** Whether the file is in the `templates` folder of a Helm chart, at any depth. */
export function isChartTemplate(file: string): boolean {
  for (let folder = dirname(resolve(file)); folder !== dirname(folder); folder = dirname(folder)) {
    if (basename(folder) === 'templates' && isChart(dirname(folder))) return true;
  }
  return false;
}

/** Whether the file holds a chart's values, which may have any keys at all, even those of a manifest. */
export function isChartValues(file: string): boolean {
  const folder = dirname(resolve(file));
  return /\bvalues\b/.test(basename(file)) && isChart(basename(folder) === 'ci' ? dirname(folder) : folder);
}
