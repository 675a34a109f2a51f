// The table of classes in an audit, as text and Markdown both show it.
import type { ClassRow, Report } from '../../report/report.js';
import { listed } from '../../text/quote.js';

export const CLASS_HEADER = ['CLASS', 'HANDLER', 'OS', 'BUILD', 'HAVE HANDLER', 'FIT'];

/** A node that does not report its handlers is counted as unknown, not as lacking the handler. */
function haveHandler({ withHandler, nodes, silent = 0 }: ClassRow): string {
  if (withHandler === null) return 'unknown';
  return `${withHandler}/${nodes - silent}${silent > 0 ? `, ${silent} unknown` : ''}`;
}

function fitting({ fit, nodes, pools = [] }: ClassRow): string {
  const ofPools = pools.length > 0 ? `, ${pools.length > 1 ? 'pools' : 'pool'} ${listed(pools)}` : '';
  return `${fit}/${nodes}${ofPools}`;
}

export function classCells({ shownClasses, classes }: Report): string[][] {
  return (shownClasses ?? classes ?? []).map((row) => [
    row.class,
    row.handler,
    row.os ?? '-',
    row.build ?? '-',
    haveHandler(row),
    fitting(row),
  ]);
}
