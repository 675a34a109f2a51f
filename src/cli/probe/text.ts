import type { ProbeResult } from '../../probe/probe.js';
import { clip, listed, printable } from '../../text/quote.js';
import { table } from '../../text/table.js';

const LONGEST_MESSAGE = 1000;

/** A table of the results, followed by each message once, with the nodes that gave it. */
export function resultsText(results: readonly ProbeResult[]): string[] {
  const rows = results.map(({ class: name, handler, node, runtime, represents, result }) => [
    name,
    handler,
    node ?? '<none>',
    runtime ?? '<unknown>',
    String(represents),
    result.replace('-', ' '),
  ]);
  const remarks = new Map<string, { name: string; message: string; nodes: string[] }>();
  for (const { class: name, node, message } of results) {
    if (message === '') continue;
    const remark = remarks.get(`${name} ${message}`) ?? { name, message, nodes: [] };
    if (node !== null) remark.nodes.push(node);
    remarks.set(`${name} ${message}`, remark);
  }
  const lines = [...remarks.values()].map(({ name, message, nodes }) =>
    printable(`${name}${nodes.length > 0 ? ` on ${listed(nodes)}` : ''}: ${clip(message, LONGEST_MESSAGE)}`),
  );
  const head = ['CLASS', 'HANDLER', 'NODE', 'RUNTIME', 'LIKE NODES', 'RESULT'];
  return [...table([head, ...rows]), ...(lines.length > 0 ? ['', ...lines] : [])];
}
