// Loaded into a server with --import. Each SIGUSR2 moves its monotonic clock on by 61 s, so that no test waits a minute.
const now = performance.now.bind(performance);
let skipped = 0;
performance.now = () => now() + skipped;
process.on('SIGUSR2', () => (skipped += 61_000));
