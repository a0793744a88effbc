/** Loads a parser only when a text needs it, so a project that reads no tables or YAML need not install any. */
import { createRequire } from 'node:module';
import { Refusal } from './found.js';

const PACKAGES = {
  csv: { path: 'csv-parse/sync', needs: 'parse', install: 'csv-parse@7' },
  markdown: { path: 'markdown-it', needs: 'prototype', install: 'markdown-it@15' },
  yaml: { path: 'js-yaml', needs: 'parseEvents', install: 'js-yaml@5' },
};

export function loadParser<Exports>(format: keyof typeof PACKAGES): Exports {
  const { path, needs, install } = PACKAGES[format];
  try {
    const loaded = createRequire(import.meta.url)(path);
    // Another package may have brought in an older version.
    if (needs in loaded) return loaded;
  } catch (error) {
    if ((error as { code?: unknown }).code !== 'MODULE_NOT_FOUND') throw error;
  }
  throw new Refusal(
    `the format \`${format}\` needs the package ${install}, which is not installed`,
    `run \`npm install ${install}\` in your project`,
  );
}
