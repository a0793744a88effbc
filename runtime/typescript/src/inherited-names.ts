import type { Manifest } from './manifest.js';

/** Toolbind's own variables, which no server inherits. */
export const TOOLBINDS_OWN = /^TOOLBIND_(?!HOME$)/i;

/** The names in the setting `inheritEnv`, if it is a list. */
export function inheritedNames({ inheritEnv }: Manifest): string[] {
  return Array.isArray(inheritEnv) ? inheritEnv.filter((name) => !TOOLBINDS_OWN.test(name)) : [];
}
