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
// Parts of the model serve only the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod catalog;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod drift;
mod emit;
mod learn;
mod library;
mod model;
#[cfg(feature = "cli")]
mod sdk;
mod settings;

pub use catalog::{Catalog, CatalogError};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as cli_main;
pub use emit::EmitError;
pub use library::{Options, RustModule, SdkFiles, rust_module, sdk_files};
pub use model::{Diagnostic, ServerLock};
pub use settings::ServerSettings;
