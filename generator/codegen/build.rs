//! Lists the runtimes' sources, so that they travel inside the generator.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runtime = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("../../runtime");
    let mut rust = vec![entry("Cargo.toml", &runtime.join("rust/Cargo.toml"))];
    list(&runtime.join("rust/src"), "src/", ".rs", &mut rust)?;
    let mut typescript = Vec::new();
    list(&runtime.join("typescript/src"), "", ".ts", &mut typescript)?;
    for (file, mut entries) in [("rust_runtime.rs", rust), ("typescript_runtime.rs", typescript)] {
        entries.sort();
        fs::write(Path::new(&env::var("OUT_DIR")?).join(file), format!("&[{}]", entries.join(",")))?;
    }
    Ok(())
}

fn list(folder: &Path, prefix: &str, extension: &str, entries: &mut Vec<String>) -> io::Result<()> {
    println!("cargo::rerun-if-changed={}", folder.display());
    for file in fs::read_dir(folder)? {
        let file = file?;
        let name = format!("{prefix}{}", file.file_name().display());
        if file.file_type()?.is_dir() {
            list(&file.path(), &format!("{name}/"), extension, entries)?;
        } else if name.ends_with(extension) {
            entries.push(entry(&name, &file.path()));
        }
    }
    Ok(())
}

fn entry(name: &str, path: &Path) -> String {
    format!("({name:?}, include_str!({path:?}))")
}
