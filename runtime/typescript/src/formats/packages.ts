/** Loads a parser only when a text needs it, so a project that reads no tables or YAML need not install any. */
import { platform } from '../platform.js';
import { Refusal } from './found.js';

const PACKAGES = {
  csv: { needs: 'parse', install: 'csv-parse@7' },
  markdown: { needs: 'prototype', install: 'markdown-it@15' },
  yaml: { needs: 'parseEvents', install: 'js-yaml@5' },
};

export type ParserFormat = keyof typeof PACKAGES;

let imported: Partial<Record<ParserFormat, object>> = {};

/** Sets parsers that the program has imported, so that none need be looked for. */
export function setParsers(parsers: Record<ParserFormat, object>): void {
  imported = parsers;
}

export function loadParser<Exports>(format: ParserFormat): Exports {
  const { needs, install } = PACKAGES[format];
  // Another package may have brought in an older version.
  const fits = (parser: object | undefined): boolean => parser !== undefined && needs in parser;
  if (fits(imported[format])) return imported[format] as Exports;
  for (const parser of platform.findParsers(format)) if (fits(parser)) return parser as Exports;
  throw new Refusal(
    `the format \`${format}\` needs the package ${install}, which is not installed`,
    `run \`npm install ${install}\` in your project`,
  );
}
