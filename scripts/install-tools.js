// Installs every program that the tests need, ahead of running them.
import { PROGRAMS, requireTools } from './tools.js';

requireTools(PROGRAMS);
