import { readText } from '../manifests/files.js';
import { describeRemark } from '../manifests/read.js';
import { parseDocuments } from '../manifests/yaml.js';
import { defaultConfig, type Config } from '../policy/config.js';
import { InputError, causeOf } from '../text/errors.js';
import { ConfigError } from './error.js';

/** Throws an InputError of one line, with the file and the cause. */
export async function loadConfig(file: string | undefined): Promise<Config> {
  if (file === undefined) return defaultConfig;
  const text = await readText(file).catch((error: unknown) => {
    throw new InputError(describeRemark({ file, message: causeOf(error) }));
  });
  return configOfText(text, file);
}

/** Parses the text of a configuration. `file` names it in the InputError. */
export async function configOfText(text: string, file: string): Promise<Config> {
  const refuse = (message: string, line?: number): never => {
    throw new InputError(describeRemark({ file, line, message }));
  };
  const [document, second] = parseDocuments(text);
  if (!document) return defaultConfig;
  if ('error' in document) return refuse(document.error, document.line);
  if (second) return refuse('holds more than one YAML document. Join them into one');
  // ajv takes longer to load than a small check takes to run.
  const { parseConfig } = await import('./parse.js');
  try {
    return parseConfig(document.value);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    return refuse(error.message, document.lineOf(error.path));
  }
}
