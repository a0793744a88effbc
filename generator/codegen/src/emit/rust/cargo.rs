//! What Cargo reads: each crate's manifest, and the copy of the runtime.

use std::path::Path;

use serde_json::json;

use crate::emit::templates::render;
use crate::emit::{EmitError, Files, Package, RuntimeSource, add_copies};
use crate::model::ServerModel;

const RUNTIME: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rust_runtime.rs"));
const RUNTIME_FOLDER: &str = "rust/toolbind-runtime";
const RUNTIME_NAME: &str = "toolbind-runtime";
const DEFAULT_VERSION: &str = "0.1.0";
const CRATES_IO: &str = "crates-io";
/// Without a list, `cargo package` goes by git, and finds nothing in a folder that git ignores.
const INCLUDE: &str = r#"include = ["/src", "/README*", "/LICENSE*"]"#;

/// How the crates of one SDK are packaged, and where they find the runtime.
pub(super) struct Crates<'a> {
    pub package: &'a Package,
    pub runtime: &'a RuntimeSource,
}

impl Crates<'_> {
    /// Adds the copy of the runtime, if the SDK has one.
    ///
    /// It is published beside the crates, so it takes their version: the next toolbind's copy has other code, and a
    /// registry takes each version only once.
    pub fn add_runtime(&self, files: &mut Files) -> Result<(), EmitError> {
        if *self.runtime != RuntimeSource::Copy {
            return Ok(());
        }
        add_copies(files, RUNTIME_FOLDER, RUNTIME);
        let manifest = files.entry(format!("{RUNTIME_FOLDER}/Cargo.toml")).or_default();
        let version = self.package.version.as_deref().unwrap_or(runtime_version());
        let edits = [
            (format!("\nname = \"{RUNTIME_NAME}\"\n"), format!("\nname = {}\n", quoted(self.runtime_name()))),
            (
                format!("\nversion = \"{}\"\n", runtime_version()),
                format!("\nversion = {}\npublish = {}\n{INCLUDE}\n", quoted(version), self.publish()),
            ),
            ("\n[features]\n".to_owned(), "\n[lib]\nname = \"toolbind_runtime\"\n\n[features]\n".to_owned()),
        ];
        for (old, new) in edits {
            if !manifest.contains(&old) {
                return Err(EmitError::internal("the runtime's Cargo.toml", format!("it has no line {}", old.trim())));
            }
            *manifest = manifest.replacen(&old, &new, 1);
        }
        Ok(())
    }

    /// Cargo's files in a server's crate, by their paths in it.
    pub fn files(&self, server: &ServerModel) -> Result<Vec<(&'static str, String)>, EmitError> {
        let about = format!("A typed client of the {} MCP server", server.name);
        let data = json!({
            "name": server.crate_name(),
            "version": quoted(self.package.version.as_deref().unwrap_or(DEFAULT_VERSION)),
            "description": quoted(self.package.description.as_deref().unwrap_or(&about)),
            "license": self.package.license.as_deref().map(quoted),
            "publish": self.publish(),
            "include": INCLUDE,
            "runtime": self.dependency(),
        });
        let mut files = vec![
            ("Cargo.toml", render("rust/Cargo.toml", &data)?),
            ("rustfmt.toml", render("rust/rustfmt.toml", &data)?),
        ];
        files.extend(self.can_be_packaged().then(|| (".cargo/config.toml", self.patch())));
        Ok(files)
    }

    /// The path from a crate to the SDK folder, which a relative `cwd` starts from.
    pub fn sdk_dir(&self) -> &'static str {
        // The runtime ignores a folder that does not exist. Going by way of `rust` makes that so for an unpacked
        // package, which would otherwise take a part of Cargo's cache for its SDK folder.
        if self.can_be_packaged() { "/../../rust/.." } else { "/../.." }
    }

    /// A package must ask for a version of the runtime. A runtime from elsewhere may have another version than ours,
    /// so the crates of an SDK that has no version of its own don't ask for one.
    fn can_be_packaged(&self) -> bool {
        *self.runtime == RuntimeSource::Copy || self.package.version.is_some()
    }

    fn runtime_name(&self) -> &str {
        self.package.runtime_crate.as_deref().unwrap_or(RUNTIME_NAME)
    }

    fn publish(&self) -> String {
        self.package.registry.as_deref().map_or("false".to_owned(), |registry| format!("[{}]", quoted(registry)))
    }

    /// The `path` or `git` key that finds the runtime from a crate's folder.
    fn location(&self) -> String {
        match self.runtime {
            RuntimeSource::Copy => format!("path = \"../{RUNTIME_NAME}\""),
            RuntimeSource::Path(path) if Path::new(path).is_absolute() => format!("path = {}", quoted(path)),
            RuntimeSource::Path(path) => format!("path = {}", quoted(&format!("../../{path}"))),
            RuntimeSource::Git(url) => format!("git = {}", quoted(url)),
        }
    }

    /// The keys of a crate's dependency on the runtime.
    fn dependency(&self) -> String {
        let mut keys = vec![self.location()];
        keys.extend(self.package.runtime_crate.as_deref().map(|name| format!("package = {}", quoted(name))));
        if self.can_be_packaged() {
            let own = self.package.version.as_deref().filter(|_| *self.runtime == RuntimeSource::Copy);
            // A newer runtime serves an older crate, so two SDKs in one program can share one.
            keys.push(format!("version = {}", quoted(own.unwrap_or(runtime_version()))));
        }
        let registry = self.package.registry.as_deref().filter(|registry| *registry != CRATES_IO);
        keys.extend(registry.map(|registry| format!("registry = {}", quoted(registry))));
        keys.join(", ")
    }

    fn patch(&self) -> String {
        format!(
            "# Lets `cargo package` in this folder find the runtime before a registry has it.\n[patch.{}]\n{} = {{ {} }}\n",
            self.package.registry.as_deref().unwrap_or(CRATES_IO),
            self.runtime_name(),
            self.location(),
        )
    }
}

/// The version in the runtime's own Cargo.toml.
fn runtime_version() -> &'static str {
    let mut lines = RUNTIME.iter().filter(|(name, _)| *name == "Cargo.toml").flat_map(|(_, text)| text.lines());
    lines.find_map(|line| line.strip_prefix("version = \"")?.strip_suffix('"')).unwrap_or(DEFAULT_VERSION)
}

/// A JSON string is also a TOML string.
fn quoted(text: &str) -> String {
    json!(text).to_string()
}
