/** Reads examples out of the manual, so that tests run them as they are written. */
import fs from 'node:fs';
import path from 'node:path';
import { root } from './folders.js';

/** The fenced blocks of a page that are in `language`, in order. A relative path starts at the checkout. */
export function codeBlocks(page: string, language: string): string[] {
  const blocks = fs.readFileSync(path.resolve(root, page), 'utf8').matchAll(/^```(\w*)\n(.*?)^```$/gms);
  return [...blocks].filter(([, tag]) => tag === language).map(([, , code]) => code as string);
}
