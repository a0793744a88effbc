/** Importing this module gives the runtime its three parsers at once, in a way that every bundler follows. */
// biome-ignore-all lint/suspicious/noTsIgnore: A project that never imports this file need not install the packages.

// @ts-ignore
import * as yaml from 'js-yaml';
// @ts-ignore
import markdown from 'markdown-it';
// The SDK's package.json picks the build. The usual one needs `Buffer`, and the one for browsers fails in Deno.
// @ts-ignore
import * as csv from '#csv-parse';
import { setParsers } from './formats/packages.js';

setParsers({ csv, markdown, yaml });
