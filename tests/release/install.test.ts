/** Every way to install gives a toolbind that needs no checkout, and its SDKs build wherever they are put. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after, before, describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { codeBlocks, root, run, succeed, targetDir, writeFile } from '../support/index.js';
import { NODE_PROJECTS, useInNodeProject } from '../support/node-project.js';

// Not `tempDir`, from which the checkout's npm packages can be found.
const base = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'toolbind-release-')));
after(() => fs.rmSync(base, { recursive: true, force: true }));

function folder(name: string): string {
  fs.mkdirSync(path.join(base, name), { recursive: true });
  return path.join(base, name);
}

const pathWith = (bin: string) => bin + path.delimiter + process.env.PATH;

/** Runs a shell script in `cwd`, with the toolbind in `bin` first on the PATH. */
function shell(bin: string, cwd: string, script: string): Promise<string> {
  const env = { PATH: pathWith(bin), CARGO_TARGET_DIR: targetDir };
  return succeed(run('bash', ['-euo', 'pipefail', '-c', script], { cwd, env, timeoutMs: 3_600_000 }));
}

const unpacked = folder('unpacked');
const installed = folder('installed/bin');

/** In one target folder, cargo takes the builds of two checkouts for each other's. Dependencies are still shared. */
const forgetBuilds = () => shell(installed, root, 'cargo clean --release --locked --workspace');

describe('an installed toolbind', () => {
  after(forgetBuilds);
  before(async () => {
    await forgetBuilds();
    const clone = folder(path.basename(base));
    await succeed(run('git', ['clone', '--quiet', root, clone]));
    await shell(installed, base, `cargo install --locked --git ${pathToFileURL(clone)} generator --root installed`);
    await forgetBuilds();
    await shell(unpacked, clone, 'tar -xzf "$(scripts/release ../dist)" -C ../unpacked --strip-components 1');
    fs.rmSync(clone, { recursive: true });
    // cargo keeps copies of the clone, under its name, which is unique to this run.
    const kept = path.join(process.env.CARGO_HOME ?? path.join(os.homedir(), '.cargo'), 'git');
    for (const dir of ['checkouts', 'db'].map((name) => path.join(kept, name))) {
      const copies = fs.readdirSync(dir).filter((name) => name.startsWith(`${path.basename(clone)}-`));
      assert.equal(copies.length, 1);
      fs.rmSync(path.join(dir, copies[0]), { recursive: true });
    }
  });

  it('has its licence and completions in the archive', () => {
    assert.deepEqual(fs.readdirSync(unpacked).sort(), ['LICENSE', 'completions', 'toolbind']);
    const scripts = fs.readdirSync(path.join(unpacked, 'completions'));
    assert.equal(scripts.length, 5);
    for (const script of scripts) {
      assert.match(fs.readFileSync(path.join(unpacked, 'completions', script), 'utf8'), /read-only/);
    }
  });

  it("passes the packages' tests from npm and from the wheel", async () => {
    // With this variable, which it inherits from this test, `node --test` would run nothing.
    await shell(unpacked, root, `env -u NODE_TEST_CONTEXT tests/packages/run '${path.join(base, 'dist')}'`);
  });

  for (const [way, bin] of Object.entries({ cargo: installed, archive: unpacked })) {
    it(`from ${way} runs demo, generate, run and serve`, async (t) => {
      const cwd = folder(`from-${way}`);
      assert.equal(await shell(bin, cwd, 'command -v toolbind'), `${bin}/toolbind\n`);
      assert.match(await shell(bin, cwd, 'TMPDIR=$PWD toolbind demo'), /4 of 23 rooms are in a call/);
      await shell(bin, cwd, 'toolbind generate -- toolbind demo docs');
      const code = "(await docs.searchDocs({ query: 'matrix' })).hits[0].id";
      writeFile(cwd, 'script.ts', code);
      assert.equal(await shell(bin, cwd, 'toolbind run script.ts'), 'algebra/matrices\n');

      const host = new Client({ name: 'host', version: '1' });
      const env = { PATH: pathWith(bin), TOOLBIND_HOME: path.join(base, 'state') };
      await host.connect(new StdioClientTransport({ command: 'toolbind', args: ['serve'], cwd, env }));
      t.after(() => host.close());
      const { content } = await host.callTool({ name: 'execute', arguments: { code } });
      assert.deepEqual(content, [{ type: 'text', text: 'algebra/matrices' }]);
    });
  }

  it('gives TypeScript that installs and checks by itself', async () => {
    const cwd = folder('typescript-alone');
    await shell(installed, cwd, 'toolbind generate -- toolbind demo docs');
    writeFile(cwd, 'generated/typescript/script.ts', codeBlocks('docs/typescript.md', 'ts')[0]);
    const titles = await shell(installed, cwd, `${codeBlocks('docs/typescript.md', 'sh')[0]}npx tsc`);
    assert.match(titles, /^Matrices$/m);
  });

  for (const [name, project] of Object.entries(NODE_PROJECTS)) {
    it(`gives TypeScript that works in a Node project: ${name}`, async () => {
      const cwd = folder(`node-${project.type}-${project.module}`);
      const steps = `${codeBlocks('docs/typescript.md', 'sh')[1]}npm install --save-dev typescript@7 @types/node@20`;
      await useInNodeProject(cwd, project, steps, (script) => shell(installed, cwd, script));
    });
  }

  // The checkout's lock file and profile let these builds reuse its compiled dependencies.
  const lockFile = fs.readFileSync(path.join(root, 'Cargo.lock'), 'utf8');
  const cargo = 'CARGO_PROFILE_DEV_DEBUG=false cargo';

  it('gives a crate that builds by itself', async () => {
    const cwd = folder('rust-alone');
    await shell(installed, cwd, 'toolbind generate -- toolbind demo docs');
    writeFile(cwd, 'generated/rust/docs/Cargo.lock', lockFile);
    await shell(installed, path.join(cwd, 'generated/rust/docs'), `${cargo} build`);
  });

  it("gives a crate that works in someone's workspace", async () => {
    const cwd = folder('rust-workspace');
    const dependencies = codeBlocks('docs/rust.md', 'toml')[0].replace('"generated/', '"../generated/');
    writeFile(cwd, 'Cargo.toml', '[workspace]\nresolver = "2"\nmembers = ["app"]\n');
    writeFile(cwd, 'Cargo.lock', lockFile);
    writeFile(cwd, 'app/Cargo.toml', `[package]\nname = "their-app"\nedition = "2021"\n\n${dependencies}`);
    writeFile(cwd, 'app/src/main.rs', codeBlocks('docs/rust.md', 'rust')[0]);
    await shell(installed, cwd, 'toolbind generate -- toolbind demo docs');
    assert.equal(await shell(installed, cwd, `${cargo} run --quiet --bin their-app`), '4 of 15 hits\n');
  });
});
