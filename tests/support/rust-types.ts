/** Compiles many generated crates at once, and passes JSON through their types. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { root, targetDir, tempDir, writeFile } from './folders.js';
import { run, succeed } from './process.js';
import { makeWorkspace } from './rust.js';
import { generateSdk } from './toolbind.js';

export interface TypeOfTool {
  server: string;
  /** The wire name. */
  tool: string;
  role: 'input' | 'output';
}

/** What a type makes of a value: its JSON after decoding and encoding, or why it was refused. */
export type Passage = { json: string; error?: undefined } | { json?: undefined; error: string };

const PASS = `
type Pass = fn(&Value) -> Result<Value, serde_json::Error>;

fn pass<T: DeserializeOwned + Serialize>(value: &Value) -> Result<Value, serde_json::Error> {
    serde_json::to_value(T::deserialize(value)?)
}`;

const MAIN = `
fn main() {
    for line in std::io::stdin().lines() {
        let (at, value): (usize, Value) = serde_json::from_str(&line.unwrap()).unwrap();
        match TYPES[at](&value) {
            Ok(value) => println!("{}", json!({ "json": value.to_string() })),
            Err(error) => println!("{}", json!({ "error": error.to_string() })),
        }
    }
}`;

/** The crates of an SDK folder as one workspace, with the checkout's lock file, target folder and runtime. */
export class RustCrates {
  private constructor(
    private readonly sdk: string,
    /** Names the program, so that test files can run side by side. */
    private readonly name: string,
    private readonly servers: string[],
  ) {}

  /** Generates from catalogs, given as JSON text under their servers' names. */
  static async generate(name: string, catalogs: Record<string, string>): Promise<RustCrates> {
    const dir = tempDir();
    const files = Object.entries(catalogs).map(([server, text]) => writeFile(dir, `${server}.json`, text));
    // Cargo names artifacts after their path in the workspace, so each run overwrites the last one's.
    const sdk = await generateSdk(['--lang', 'rust', '--catalog', ...files]);
    writeFile(sdk, 'Cargo.toml', makeWorkspace(sdk, ['rust/*', 'program']));
    return new RustCrates(sdk, name, Object.keys(catalogs));
  }

  /** Lints every crate with clippy while compiling it, and links one program that knows `types`. */
  async build(types: TypeOfTool[]): Promise<(values: [type: number, json: string][]) => Promise<Passage[]>> {
    const lock = JSON.parse(fs.readFileSync(path.join(this.sdk, 'toolbind.lock'), 'utf8'));
    const paths = types.map(({ server, tool, role }) => {
      return `${server.replaceAll('-', '_')}_mcp::${lock.servers[server].tools[tool][role]}`;
    });
    const source = [
      'use toolbind_runtime::serde::{Serialize, de::DeserializeOwned};',
      'use toolbind_runtime::serde_json::{self, Value, json};',
      `const TYPES: &[Pass] = &[${paths.map((type) => `pass::<${type}>,\n`).join('')}];`,
      PASS,
      MAIN,
    ];
    const manifest = [
      `[package]\nname = "${this.name}"\nedition = "2024"\n\n[dependencies]`,
      `toolbind-runtime = { path = ${JSON.stringify(path.join(root, 'runtime/rust'))} }`,
      ...this.servers.map((server) => `${server}-mcp = { path = "../rust/${server}" }`),
    ];
    writeFile(this.sdk, 'program/Cargo.toml', manifest.join('\n'));
    writeFile(this.sdk, 'program/src/main.rs', source.join('\n'));
    await this.cargo(['build', '--workspace', '--bin', this.name, '--keep-going']);

    return async (values) => {
      const input = values.map(([type, json]) => `[${type},${json}]\n`).join('');
      const output = await succeed(run(path.join(targetDir, 'debug', this.name), [], { input }));
      const lines = output.split('\n').slice(0, -1);
      assert.equal(lines.length, values.length);
      return lines.map((line) => JSON.parse(line));
    };
  }

  /** Runs `cargo doc` on every crate, with only the features that it asks for itself. Call `build` first. */
  async document(): Promise<void> {
    // Rustdoc rewrites the search index of all earlier crates with each new one, so the folder is kept small.
    const bytes = (server: string) => fs.statSync(path.join(this.sdk, 'rust', server, 'src/types.rs')).size;
    const pending = this.servers.toSorted((a, b) => bytes(a) - bytes(b));
    while (pending.length) {
      const batch = pending.splice(0, bytes(pending[0] as string) < 50_000 ? 8 : 2);
      await this.cargo(['doc', '--no-deps', ...batch.flatMap((server) => ['--package', `${server}-mcp`])]);
      fs.rmSync(path.join(targetDir, 'doc'), { recursive: true });
    }
  }

  /** Runs the doctests of every crate, and gives the number of crates and of tests. Call `build` first. */
  async doctests(): Promise<{ crates: number; tests: number }> {
    const counts = [...(await this.cargo(['test', '--workspace', '--doc'])).matchAll(/^running (\d+) test/gm)];
    return { crates: counts.length, tests: counts.reduce((sum, [, count]) => sum + Number(count), 0) };
  }

  /** Any warning fails. The wrapper is what `cargo clippy` sets: here it saves a second pass over the crates. */
  private async cargo(args: string[]): Promise<string> {
    const env = {
      CARGO_TARGET_DIR: targetDir,
      CARGO_INCREMENTAL: '0',
      CARGO_TERM_COLOR: 'never',
      RUSTC_WORKSPACE_WRAPPER: 'clippy-driver',
      RUSTDOCFLAGS: '-D warnings',
    };
    const { status, stdout, stderr } = await run('cargo', [...args, '--offline'], {
      cwd: this.sdk,
      env,
      timeoutMs: 1_800_000,
    });
    const report = stderr.replace(/^ +(Compiling|Checking|Documenting) .*\n/gm, '');
    assert.ok(status === 0 && !/^warning/m.test(report), `cargo ${args[0]}: status ${status}\n${report}\n${stdout}`);
    return stdout;
  }
}
