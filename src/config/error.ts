import { fieldOf, type Path } from '../kube/path.js';
import { InputError } from '../text/errors.js';

export class ConfigError extends InputError {
  constructor(
    readonly path: Path,
    cause: string,
  ) {
    super(path.length === 0 ? `the configuration ${cause}` : `${fieldOf(path)}: ${cause}`);
  }
}

export function fail(path: Path, cause: string): never {
  throw new ConfigError(path, cause);
}
