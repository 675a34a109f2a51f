// The library: the webhook's decision, with no server, file or network behind it.
export { ConfigError } from './config/error.js';
export { parseConfig } from './config/parse.js';
export type { Edit } from './kube/edit.js';
export type { JsonObject } from './kube/json.js';
export { fieldOf, type Path } from './kube/path.js';
export { defaultConfig, type Config } from './policy/config.js';
export { decide, type Decision, type Request } from './policy/decide.js';
export type { Operation } from './policy/patch/operations.js';
export type { Context, Finding, RuleInfo } from './policy/rule.js';
export { rules } from './policy/rules/index.js';
export { Snapshot, type ClusterView } from './policy/view.js';
