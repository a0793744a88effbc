//! Typed Rust and TypeScript clients from a running MCP server.
//!
//! The library turns a [`Catalog`] into source text, and does no I/O. In a `build.rs`:
//!
//! ```
//! let catalog = generator::Catalog::parse(r#"{"tools": [{"name": "ping"}]}"#)?;
//! let module = generator::rust_module("docs", &catalog, &generator::Options::default())?;
//! for diagnostic in &module.diagnostics {
//!     println!("cargo::warning={diagnostic}");
//! }
//! // Write `module.code` to a file in `OUT_DIR`, and `include!` that in a `mod docs { .. }`.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

#[cfg(feature = "cli")]
mod cli;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as cli_main;
pub use toolbind_codegen::emit::EmitError;
pub use toolbind_codegen::model::{Diagnostic, ServerLock};
pub use toolbind_codegen::{
    Catalog, CatalogError, Options, RustModule, SdkFiles, ServerSettings, rust_module, sdk_files,
};
