//! Prints models as Rust and TypeScript. The same models give the same bytes.

mod marks;
mod package;
pub mod parallel;
mod readme;
mod rust;
mod templates;
mod typescript;

use std::collections::BTreeMap;

pub use self::marks::marked;
pub use self::package::Package;
pub use self::rust::rust_module;
pub use self::typescript::typescript_declarations;
pub use self::typescript::{Declarations, client_types, server_modules};
use crate::model::ServerModel;

/// File contents by relative path, with `/` between folders.
type Files = BTreeMap<String, String>;

/// What an SDK folder holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EmitOptions {
    /// Whether to write `rust/`.
    pub rust: bool,
    /// Whether to write `typescript/`.
    pub typescript: bool,
    /// Where the Rust crates find `toolbind-runtime`.
    pub runtime: RuntimeSource,
}

/// Where generated crates find `toolbind-runtime`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum RuntimeSource {
    /// In a copy within the SDK folder.
    #[default]
    Copy,
    /// At a path that is absolute, or relative to the SDK folder.
    Path(String),
    /// In the Git repository at this URL.
    Git(String),
}

/// Why files could not be generated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EmitError {
    /// A fault in toolbind, whatever the catalog holds.
    #[error("could not generate {what}: {cause}; this is a bug in toolbind, please report it")]
    Internal {
        /// What was being generated.
        what: String,
        /// What went wrong.
        cause: String,
    },
    /// A setting of the user's can't be followed. The text says which, and what to do.
    #[error("{0}")]
    Setting(String),
}

impl EmitError {
    fn internal(what: &str, cause: impl ToString) -> Self {
        Self::Internal { what: what.to_owned(), cause: cause.to_string() }
    }
}

/// The generated files of an SDK folder, by relative path: `rust/**`, `typescript/**` and `README.md`.
pub fn sdk_files(servers: &[ServerModel], options: &EmitOptions) -> Result<BTreeMap<String, String>, EmitError> {
    package_files(servers, options, &Package::default())
}

/// Like [`sdk_files`], with the names and the version that `package` gives.
pub fn package_files(
    servers: &[ServerModel],
    options: &EmitOptions,
    package: &Package,
) -> Result<BTreeMap<String, String>, EmitError> {
    servers.iter().try_for_each(ServerModel::check_renames).map_err(EmitError::Setting)?;
    let mut files = Files::new();
    if options.rust {
        rust::add_files(&mut files, servers, &options.runtime, package)?;
    }
    if options.typescript {
        typescript::add_files(&mut files, servers, package)?;
    }
    files.insert("README.md".into(), readme::readme(servers, options, package)?);
    for (path, text) in &mut files {
        *text = marked(path, text);
    }
    Ok(files)
}

/// Copies a runtime's sources, with the same line ends whichever way they were checked out.
fn add_copies(files: &mut Files, folder: &str, sources: &[(&str, &str)]) {
    files.extend(sources.iter().map(|(name, text)| (format!("{folder}/{name}"), text.replace("\r\n", "\n"))));
}

/// A manifest as JSON, with a line for each tool and shape.
fn manifest_text(server: &ServerModel) -> String {
    let manifest = server.manifest();
    let entries = manifest.as_object().into_iter().flatten().map(|(key, value)| match value.as_array() {
        Some(list) if !list.is_empty() => {
            let lines: Vec<_> = list.iter().map(|entry| format!("    {entry}")).collect();
            format!("  \"{key}\": [\n{}\n  ]", lines.join(",\n"))
        }
        _ => format!("  \"{key}\": {value}"),
    });
    format!("{{\n{}\n}}", entries.collect::<Vec<_>>().join(",\n"))
}
