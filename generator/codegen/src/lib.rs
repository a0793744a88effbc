//! Turns an MCP server's tools into Rust and TypeScript source text, without any I/O.
//!
//! A [`Catalog`] becomes a [`model::ServerModel`], which [`emit`] prints. [`rust_module`] and [`sdk_files`] take both
//! steps for one server. [`learn`] infers result types from replies, and [`drift`] compares two catalogs.

#![warn(missing_docs)]

mod catalog;
pub mod drift;
pub mod emit;
pub mod learn;
mod library;
pub mod model;
pub mod settings;
// A filter must read a glob exactly as the sandbox's policy does, and this crate can't depend on the sandbox.
#[path = "../../../runtime/sandbox/src/spelling.rs"]
mod spelling;

pub use catalog::{Catalog, CatalogError};
pub use library::{Options, RustModule, SdkFiles, rust_module, sdk_files};
pub use settings::ServerSettings;
pub use spelling::{matches_loosely, server_and_tool};
