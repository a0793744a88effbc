/** `cargo check` of generated crates, beside typify's default output for the schemas that it accepts, and beside the release. */
import fs from 'node:fs';
import path from 'node:path';
import { root, run, succeed, tempDir, writeFile } from '../support/index.js';
import { measure as besideRelease } from './check-growth.js';
import { catalogOf, check, generatedCrate, SERVERS } from './crates.js';
import { cargoMessages, median, type Row, row, rustProgram, timed } from './support.js';

const ROUNDS = 3;

const TYPIFY_DEPENDENCIES = `[dependencies]
chrono = { version = "0.4", features = ["serde"] }
regress = "0.10"
serde = { version = "1", features = ["derive"] }
serde_json = "1"
uuid = { version = "1", features = ["serde"] }
`;

/** A crate of typify's output, without the schemas whose code does not compile. */
async function typifyCrate(typify: string, server: string): Promise<string> {
  const crate = tempDir();
  writeFile(crate, 'Cargo.toml', `[package]\nname = "typify-${server}"\nedition = "2024"\n\n${TYPIFY_DEPENDENCIES}`);
  fs.copyFileSync(path.join(root, 'Cargo.lock'), path.join(crate, 'Cargo.lock'));
  const src = path.join(crate, 'src');
  fs.mkdirSync(src);
  await succeed(run(typify, [catalogOf(server), src]));
  let files = fs.readdirSync(src);
  for (;;) {
    const modules = files.map((file) => `pub mod ${path.basename(file, '.rs')};\n`);
    writeFile(src, 'lib.rs', `#![allow(warnings)]\n${modules.join('')}`);
    const { status, stdout, stderr } = await check(crate, '--message-format=json');
    if (status === 0) break;
    const spans = cargoMessages(stdout).flatMap(({ message }) => (message?.level === 'error' ? message.spans : []));
    const sound = files.filter((file) => !spans.some((span) => span.file_name === `src/${file}`));
    if (sound.length === files.length) throw new Error(stderr);
    files = sound;
  }
  console.error(`  typify's crate for ${server} has ${files.length - 1} schemas`);
  return crate;
}

export async function measure(): Promise<Row[]> {
  const typify = await rustProgram('typify');
  const rows: Row[] = [];
  for (const server of SERVERS) {
    // Making a crate checks it once, which is the warm-up.
    const crates = [await generatedCrate(server), await typifyCrate(typify, server)];
    const seconds = crates.map((): number[] => []);
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, crate] of crates.entries()) {
        seconds[index].push((await timed(() => succeed(check(crate)))) / 1000);
      }
    }
    rows.push(row(`\`cargo check\` of ${server}, beside typify`, seconds.map(median), 's', 0.8));
  }
  return [...rows, ...(await besideRelease())];
}
