/** `cargo check` of generated crates, beside what the released generator makes of the same catalogs, on its own runtime. */
import fs from 'node:fs';
import path from 'node:path';
import { buildCrates, root, run, succeed, targetDir, tempDir } from '../support/index.js';
import { catalogOf, check, generatedCrate, preparedCrate, SERVERS } from './crates.js';
import { type Row, row, sample, timed } from './support.js';

const RELEASE = '72f77b9';
const ROUNDS = 5;

/** The release's output never changes, so it is kept between runs. */
const releasedSdk = path.join(targetDir, `bench-sdk-${RELEASE}`);

/** The release as a library gives the same Rust as its command, and builds in a fraction of the time. */
const WRITE_SDK = `
use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, name, catalog, sdk] = &env::args().collect::<Vec<_>>()[..] else { return Err("NAME CATALOG SDK".into()) };
    let catalog = generator::Catalog::parse(&fs::read_to_string(catalog)?)?;
    for (file, text) in generator::sdk_files(name, &catalog, &generator::Options::default())?.files {
        let file = Path::new(sdk).join(file);
        fs::create_dir_all(file.parent().ok_or("no folder")?)?;
        fs::write(file, text)?;
    }
    Ok(())
}`;

async function buildReleasedGenerator(): Promise<string> {
  const source = tempDir();
  const archive = path.join(source, 'release.tar');
  await succeed(run('git', ['archive', '--output', archive, RELEASE], { cwd: root }));
  await succeed(run('tar', ['-xf', archive], { cwd: source }));
  // The program's workspace also holds the checkout's generator, and a lock file can't hold two of one version.
  const manifest = path.join(source, 'Cargo.toml');
  fs.writeFileSync(manifest, fs.readFileSync(manifest, 'utf8').replace(/^version = ".*"/m, 'version = "0.0.1"'));
  const generator = `{ path = ${JSON.stringify(path.join(source, 'generator'))}, default-features = false }`;
  const crate = { dependencies: `[dependencies]\ngenerator = ${generator}`, files: { 'src/main.rs': WRITE_SDK } };
  return (await buildCrates({ released: crate })).released;
}

async function writeReleasedSdk(): Promise<void> {
  if (SERVERS.every((server) => fs.existsSync(path.join(releasedSdk, 'rust', server)))) return;
  const program = await buildReleasedGenerator();
  for (const server of SERVERS) await succeed(run(program, [server, catalogOf(server), releasedSdk]));
}

export async function measure(): Promise<Row[]> {
  await writeReleasedSdk();
  // Inside the checkout, cargo would take the crates for members of its workspace.
  const sdk = tempDir();
  fs.cpSync(path.join(releasedSdk, 'rust'), path.join(sdk, 'rust'), { recursive: true });
  const rows: Row[] = [];
  for (const server of SERVERS) {
    const crates = [await generatedCrate(server), await preparedCrate(sdk, server)];
    const jobs = crates.map((crate) => async () => (await timed(() => succeed(check(crate)))) / 1000);
    rows.push(row(`\`cargo check\` of ${server}, beside the release`, await sample(ROUNDS, ...jobs), 's', 1.25));
  }
  return rows;
}
