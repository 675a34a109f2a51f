import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import { asList } from '../kube/json.js';
import { PLACEMENT_ANNOTATION, isDnsLabel, isDnsSubdomain, isLabelValue } from '../kube/names.js';
import { pointerSteps } from '../kube/path.js';
import { parseQuantity } from '../kube/quantity.js';
import { defaultConfig, type Config } from '../policy/config.js';
import { Globs } from '../text/glob.js';
import { quote } from '../text/quote.js';
import { Releases, buildOfVersion } from '../windows/releases.js';
import type { WindowsSettings } from '../windows/target.js';
import { ConfigError, fail } from './error.js';
import { imageSettings } from './images.js';
import { declaredPools } from './node-pools.js';
import { configSchema, type ConfigFile } from './schema.js';
import { unknownKeyAdvice } from './unknown-key.js';
import { declaredWorkloads } from './workloads.js';

const TYPE_NAMES = new Map([
  ['object', 'a mapping'],
  ['array', 'a list'],
  ['string', 'text'],
  ['boolean', 'true or false'],
]);

function schemaError({ instancePath, keyword, params, parentSchema, data, message }: ErrorObject): ConfigError {
  const path = pointerSteps(instancePath);
  if (keyword === 'additionalProperties') {
    const key = String(params.additionalProperty);
    return new ConfigError([...path, key], `unknown key. ${unknownKeyAdvice(key, parentSchema)}`);
  }
  if (keyword === 'required') return new ConfigError(path, `must have the key ${String(params.missingProperty)}`);
  if (keyword === 'enum') {
    const choices = asList(params.allowedValues).filter((choice) => typeof choice === 'string');
    return new ConfigError(path, `must be one of ${choices.join(', ')}, not ${quote(data)}`);
  }
  const type = TYPE_NAMES.get(String([params.type].flat()[0]));
  return new ConfigError(path, type ? `must be ${type}, not ${quote(data)}` : (message ?? 'is not valid'));
}

function windowsSettings(windows: ConfigFile['windows']): WindowsSettings {
  const releases = new Releases(
    Object.entries(windows?.releases ?? {}).map(([name, version]) => [
      name,
      buildOfVersion(version) ??
        fail(['windows', 'releases', name], `${quote(version)} is not a build. Write it as "10.0.27000"`),
    ]),
  );
  const handlers = Object.entries(windows?.handlers ?? {}).map(([handler, settings]) => {
    const path = ['windows', 'handlers', handler];
    if (!isDnsLabel(handler)) fail(path, 'is not a handler. Use its exact name, in lower case and without a glob');
    const written = settings?.build;
    const build =
      written === undefined
        ? undefined
        : (releases.parse(String(written)) ??
          fail(
            [...path, 'build'],
            `${quote(written)} names no Windows release. Use a name such as ltsc2022, or "10.0.20348"`,
          ));
    return [handler, { build, isolation: settings?.isolation }] as const;
  });
  return { releases, handlers: new Map(handlers) };
}

/** A key that the API server refused would make it refuse every pod that we patch. */
function handlerAnnotations(annotations: Record<string, string[]>): Map<string, Globs> {
  const entries = Object.entries(annotations).map(([key, globs]) => {
    const slash = key.lastIndexOf('/');
    const isKey = isLabelValue(key.slice(slash + 1)) && (slash < 0 || isDnsSubdomain(key.slice(0, slash)));
    if (!isKey || key === PLACEMENT_ANNOTATION) {
      fail(['pods', 'handlerAnnotations', key], 'cannot be an annotation key. Write it as example.com/name');
    }
    return [key, new Globs(globs)] as const;
  });
  return new Map(entries);
}

/** Compiling the schema takes far longer than using it, and a command without a configuration need not do it. */
let isValid: ValidateFunction<ConfigFile | null> | undefined;

/** Checks the content of a configuration file, and fills in the defaults. Throws a ConfigError. */
export function parseConfig(content: unknown): Config {
  isValid ??= new Ajv({
    verbose: true,
    allowUnionTypes: true,
    ownProperties: true,
    validateSchema: false,
    meta: false,
  }).compile<ConfigFile | null>(configSchema);
  const value = content ?? null;
  if (!isValid(value)) throw isValid.errors?.[0] ? schemaError(isValid.errors[0]) : new ConfigError([], 'is not valid');
  const { mode, rules, handlers, windows, pods, nodePools, workloads, images, pinnedImages } = value ?? {};
  const reserve = pinnedImages?.reserve ?? defaultConfig.pinnedImages.reserve;
  return {
    mode: mode ?? defaultConfig.mode,
    rules: new Map(Object.entries(rules ?? {}).map(([id, action]) => [id, action || 'off'])),
    handlers: { allowed: handlers?.allowed ? new Globs(handlers.allowed) : undefined },
    windows: windowsSettings(windows),
    pods: {
      scope: pods?.scope ?? defaultConfig.pods.scope,
      placement: pods?.placement ?? defaultConfig.pods.placement,
      handlerAnnotations: pods?.handlerAnnotations
        ? handlerAnnotations(pods.handlerAnnotations)
        : defaultConfig.pods.handlerAnnotations,
      narrow: pods?.narrow ?? defaultConfig.pods.narrow,
      placeByHandler: pods?.placeByHandler ?? defaultConfig.pods.placeByHandler,
      preferArchitecture: pods?.preferArchitecture ?? undefined,
    },
    nodePools: nodePools ? declaredPools(nodePools) : undefined,
    workloads: workloads ? declaredWorkloads(workloads) : undefined,
    images: imageSettings(images),
    pinnedImages: {
      reserve:
        parseQuantity(String(reserve)) ??
        fail(['pinnedImages', 'reserve'], `${quote(reserve)} is not a quantity. Write it as 16Gi`),
    },
  };
}
