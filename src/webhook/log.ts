import type { Writable } from 'node:stream';
import { pino, type Logger } from 'pino';

/** The most text that may wait for a slow reader of the log. */
const MOST_WAITING = 1024 * 1024;

export interface Log {
  readonly logger: Logger;
  /** How many lines were dropped because the reader was too far behind. */
  readonly dropped: () => number;
}

/**
 * A log of JSON lines that never waits for its reader. pino's own destination blocks when a pipe is full, which would
 * stop every answer and every signal handler.
 */
export function openLog(level: string, output: Writable): Log {
  let dropped = 0;
  const write = (line: string): void => {
    if (output.writableLength > MOST_WAITING) dropped++;
    else output.write(line);
  };
  const formatters = { level: (name: string) => ({ level: name }) };
  const logger = pino({ level, base: null, timestamp: pino.stdTimeFunctions.isoTime, formatters }, { write });
  return { logger, dropped: () => dropped };
}
