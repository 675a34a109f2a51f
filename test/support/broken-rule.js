// Loaded into a server with --import, so that one rule throws for the handler `explode`.
import { handlerNotAllowed } from '#dist/policy/rules/handlers/handler-not-allowed.js';

handlerNotAllowed.check = ({ handler }) => {
  if (handler === 'explode') throw new TypeError('a fault in a rule');
  return [];
};
