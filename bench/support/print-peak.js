// Loaded into a command, it ends standard error with that command's peak resident memory in MiB. `maxRSS` would not do:
// Linux carries it across exec, so it is never less than the size of the benchmark that started the command.
import { memory } from './measure.js';

process.on('exit', () => console.error(memory(process.pid, 'VmHWM')));
