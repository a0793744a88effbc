/** Generates TypeScript from catalogs, and asks the compiler and the runtime what they make of values. */
import assert from 'node:assert/strict';
import path from 'node:path';
import type { Manifest, ToolManifest } from '../../../runtime/typescript/src/manifest.js';
import { decodeResult } from '../../../runtime/typescript/src/result.js';
import { loadManifests, tempDir, toolbind, typecheck, writeFile } from '../../support/index.js';

export interface Sdk {
  dir: string;
  /** What generation printed, warnings included. */
  log: string;
  manifests: Manifest[];
}

/** A value for one of a tool's types. An output is as on the wire. */
export interface Trial {
  server: string;
  tool: string;
  role: 'input' | 'output';
  value: unknown;
}

/** Generates the TypeScript of catalogs, given by server name. */
export async function generateTypeScript(catalogs: Record<string, string>): Promise<Sdk> {
  const work = tempDir();
  const files = Object.entries(catalogs).map(([server, text]) => writeFile(work, `${server}.json`, text));
  const dir = path.join(work, 'sdk');
  const { status, stdout, stderr } = await toolbind(['generate', '--out', dir, '--lang', 'ts', '--catalog', ...files]);
  assert.equal(status, 0, stderr);
  const manifests = await loadManifests(dir);
  return { dir, log: stdout + stderr, manifests };
}

function find(sdk: Sdk, { server, tool }: Trial): [Manifest, ToolManifest] {
  const manifest = sdk.manifests.find(({ name }) => name === server);
  const entry = manifest?.tools?.find(({ name }) => name === tool);
  assert.ok(manifest && entry, `${server} has no tool ${tool}`);
  return [manifest, entry];
}

/** What the runtime hands to the caller for this output. Throws if it fails the shape check. */
export function decode(sdk: Sdk, trial: Trial): unknown {
  const [manifest, entry] = find(sdk, trial);
  const raw = { content: [], structuredContent: structuredClone(trial.value) };
  return decodeResult(trial, raw, entry, manifest.shapes ?? []);
}

/**
 * The compiler's complaint about each trial that it refuses. The SDK itself must have none.
 * A value is a literal in the call, where TypeScript also refuses keys that the type does not name.
 */
export async function refusals(sdk: Sdk, trials: Trial[]): Promise<Map<Trial, string>> {
  const servers = sdk.manifests.map(({ name }) => name);
  const header = [
    ...servers.map((name, at) => `import * as s${at} from './servers/${name}/index.js'`),
    'declare function returns<T>(tool: { (...args: never[]): Promise<T> }): (value: T) => void',
  ];
  const lines = trials.map((trial) => {
    const tool = `s${servers.indexOf(trial.server)}.${find(sdk, trial)[1].function}`;
    const literal = JSON.stringify(trial.role === 'input' ? trial.value : decode(sdk, trial));
    const text = literal.replace(/[\u0085\u2028\u2029]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);
    return `${trial.role === 'input' ? tool : `returns(${tool})`}(${text})`;
  });
  writeFile(sdk.dir, 'typescript/trials.ts', [...header, ...lines].join(';\n'));

  const { status, stdout, stderr } = await typecheck(sdk.dir);
  const refused = new Map<Trial, string>();
  for (const error of stdout.split(/\n(?=\S)/).filter((text) => text.trim())) {
    const trial = trials[Number(/^\S*trials\.ts\((\d+),/.exec(error)?.[1]) - header.length - 1];
    assert.ok(trial, error);
    refused.set(trial, error);
  }
  assert.equal(status === 0, refused.size === 0, stderr);
  return refused;
}
