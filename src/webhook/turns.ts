let turn: Promise<void> | undefined;

/**
 * Resolves once every request that has arrived is read. Under load they are then judged back to back and answered
 * back to back. A system call between two judgements empties the CPU's caches, and makes each several times dearer.
 */
export function nextTurn(): Promise<void> {
  return (turn ??= new Promise((resolve) => {
    setImmediate(() => {
      turn = undefined;
      resolve();
    });
  }));
}
