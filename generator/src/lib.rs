//! Typed Rust and TypeScript clients from a running MCP server.
//!
//! A [`catalog`] becomes a [`model`], which [`emit`] prints. None of the three does any I/O.
//! In a `build.rs`, [`rust_module`] does all of it:
//!
//! ```
//! use generator::catalog::Catalog;
//! use generator::model::ServerLock;
//!
//! let catalog = Catalog::parse(r#"{"tools": [{"name": "ping"}]}"#)?;
//! let module = generator::rust_module("docs", &catalog, &ServerLock::default())?;
//! for diagnostic in &module.diagnostics {
//!     println!("cargo::warning={diagnostic}");
//! }
//! // Write `module.code` to a file in `OUT_DIR`, and `include!` that in a `mod docs { .. }`.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod catalog;
#[cfg(feature = "cli")]
pub mod cli;
pub mod emit;
pub mod model;
pub mod sdk;
pub mod settings;

use catalog::Catalog;
use model::{Diagnostic, ServerLock, ServerSource};

/// A server's Rust client as one file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RustModule {
    /// The source, for `include!`. It depends on `toolbind-runtime` alone.
    pub code: String,
    /// What was loosened or left out.
    pub diagnostics: Vec<Diagnostic>,
    /// Store this and pass it back to keep names and argument positions when the catalog changes.
    pub lock: ServerLock,
}

/// Generates a Rust client with default settings and no endpoint.
///
/// For an endpoint or settings, call [`model::build`] and then [`emit::rust_module`].
pub fn rust_module(name: &str, catalog: &Catalog, lock: &ServerLock) -> Result<RustModule, emit::EmitError> {
    let settings = &settings::ServerSettings::default();
    let model = model::build(ServerSource { name, catalog, endpoint: None, settings, lock });
    Ok(RustModule { code: emit::rust_module(&model)?, diagnostics: model.diagnostics, lock: model.lock })
}
