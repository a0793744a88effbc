/** The names of the corpus's types read well, and the released ones still mean what they did. */
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { test } from 'node:test';
import { generateSdk, readTree } from '../support/index.js';
import { census, shownNames } from './support/names.js';
import { catalogFiles } from './support/samples.js';

/** Digests of the corpus's names as toolbind gave them before it had hidden aliases. They must never change. */
const RELEASED = { rust: '8fabc39d6c193799', typescript: '74cbe01b2afd550d' };

const corpus = catalogFiles().filter(({ set }) => set === 'corpus');
const files = readTree(await generateSdk(['--catalog', ...corpus.map(({ file }) => file)]));
const lock = JSON.parse(`${files['toolbind.lock']}`);
const rust = (server: string) => `${files[`rust/${server}/src/types.rs`]}`;
const digest = (lines: string[]) => createHash('sha256').update(lines.sort().join('\n')).digest('hex').slice(0, 16);

test('no name is cut in mid-word or is a bare number', (t) => {
  const found = census(
    corpus.map(({ server, file }) => ({ ...shownNames(rust(server)), catalog: fs.readFileSync(file, 'utf8') })),
  );
  t.diagnostic(`${found.all.length} types: ${found.numbered.length} end in a number, ${found.long.length} are long`);
  assert.ok(found.all.length > 6000);
  assert.deepEqual({ cut: found.cut, bare: found.bare }, { cut: [], bare: [] });
  assert.ok(found.numbered.length === 0, `more than docs/types.md says: ${found.numbered}`);
  assert.ok(found.long.length <= 15, `more than docs/types.md says: ${found.long}`);
});

test('the census finds each fault', () => {
  const types = ['Def29', 'UserDef4', 'UserArti', 'Artifact2', 'Artifact', 'Oauth2', 'UserArtifacts'.repeat(4)];
  const found = census([{ types, variants: ['Us', 'User'], catalog: '"user_artifacts", "oauth2", "def29", "def4"' }]);
  assert.deepEqual(found.bare, ['Def29', 'UserDef4']);
  assert.deepEqual(found.cut, ['UserArti', 'Us']);
  assert.deepEqual(found.numbered, ['Def29', 'UserDef4', 'Artifact2', 'Oauth2']);
  assert.equal(found.long.length, 1);
});

test('each released Rust name is still the type of its place', () => {
  const places: string[] = [];
  for (const { server } of corpus) {
    const { types, aliases = {} } = lock.servers[server];
    const declared = new Set([...rust(server).matchAll(/^pub (?:struct|enum|type) (\w+)/gm)].map(([, name]) => name));
    const stands = new Map<string, string>();
    for (const [, alias, name] of rust(server).matchAll(/^pub type (\w+) =\s+(\w+);/gm)) {
      if (declared.has(name)) stands.set(`${alias}`, `${name}`);
    }
    for (const [, name, alias] of rust(server).matchAll(/^pub use self::(\w+) as (\w+);/gm)) {
      stands.set(`${alias}`, `${name}`);
    }
    const resolved = (name: string) => stands.get(name) ?? name;
    const declarations = Object.keys(types).map(resolved);
    assert.equal(new Set(declarations).size, declarations.length, `${server}: two types became one`);
    for (const [owner, { uses = {} }] of Object.entries<{ uses?: Record<string, string> }>(types)) {
      assert.ok(declared.has(resolved(owner)), `${server}: ${owner} is gone`);
      for (const [place, name] of Object.entries(uses)) {
        assert.equal(resolved(name), resolved(aliases[name] ?? name), `${server}: ${name}`);
        places.push(`${server} ${owner} ${place} ${name} ${aliases[name] ?? name}`);
      }
    }
  }
  assert.equal(digest(places), RELEASED.rust);
});

test('each released TypeScript name is still exported by its file', () => {
  const exports: string[] = [];
  for (const [file, text] of Object.entries(files)) {
    const types = lock.servers[file.match(/^typescript\/servers\/([^/]+)\//)?.[1] ?? '']?.types;
    for (const [, key, suffix] of types ? `${text}`.matchAll(/^export type ([A-Za-z\d]+)(\w*) =/gm) : []) {
      if (Object.hasOwn(types, `${key}`)) exports.push(`${file} ${key}${suffix}`);
    }
  }
  assert.equal(digest(exports), RELEASED.typescript);
});
