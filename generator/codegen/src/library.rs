//! Generation for programs: one catalog in, source text out.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::json;

use crate::emit::{self, EmitError, EmitOptions, RuntimeSource};
use crate::learn::Learned;
use crate::model::{self, Diagnostic, ModelInput, ServerLock, ServerModel};
use crate::settings::filtered;
use crate::{Catalog, ServerSettings};

/// What is known about a server beside its catalog.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Where `Client::new()` connects. It is written into the code, so give secrets as `${VAR}`.
    pub url: Option<String>,
    /// The server's settings. Deserialise them from the form that `toolbind.json` has.
    pub settings: ServerSettings,
    /// The lock of the previous run, which keeps names and argument positions when the catalog changes.
    pub lock: ServerLock,
}

/// A server's Rust client as one file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RustModule {
    /// The source, for `include!`. It depends on `toolbind-runtime` alone.
    pub code: String,
    /// What was loosened or left out.
    pub diagnostics: Vec<Diagnostic>,
    /// For [`Options::lock`] of the next run.
    pub lock: ServerLock,
}

/// A server's clients in both languages, with their runtimes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SdkFiles {
    /// The contents of `rust/**`, `typescript/**` and `README.md`, by relative path.
    pub files: BTreeMap<String, String>,
    /// What was loosened or left out.
    pub diagnostics: Vec<Diagnostic>,
    /// For [`Options::lock`] of the next run.
    pub lock: ServerLock,
}

/// Generates the Rust client of the server `name`.
pub fn rust_module(name: &str, catalog: &Catalog, options: &Options) -> Result<RustModule, EmitError> {
    let model = build(name, catalog, options);
    Ok(RustModule { code: emit::rust_module(&model)?, diagnostics: model.diagnostics, lock: model.lock })
}

/// Generates the Rust crate and the TypeScript package of the server `name`.
pub fn sdk_files(name: &str, catalog: &Catalog, options: &Options) -> Result<SdkFiles, EmitError> {
    let model = build(name, catalog, options);
    let everything = EmitOptions { rust: true, typescript: true, runtime: RuntimeSource::Copy };
    let files = emit::sdk_files(std::slice::from_ref(&model), &everything)?;
    Ok(SdkFiles { files, diagnostics: model.diagnostics, lock: model.lock })
}

fn build(name: &str, catalog: &Catalog, Options { url, settings, lock }: &Options) -> ServerModel {
    let endpoint = url.as_ref().map(|url| json!({ "url": url }));
    let filter = crate::settings::filter::with_bare_exclusions(&settings.filter, &[name]);
    let settings = &ServerSettings { filter, ..settings.clone() };
    model::build(ModelInput {
        name,
        catalog: &filtered(Cow::Borrowed(catalog), settings),
        endpoint: endpoint.as_ref(),
        settings,
        lock,
        learned: &Learned::default(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_leaves_tools_out() {
        let catalog = Catalog::parse(r#"[{"name": "read_it"}, {"name": "wipe_it"}]"#).unwrap();
        let settings = serde_json::from_value(json!({"filter": ["!wipe_*"]})).unwrap();
        let code = rust_module("disk", &catalog, &Options { settings, ..Options::default() }).unwrap().code;
        assert!(code.contains("read_it") && !code.contains("wipe_it"), "{code}");
    }
}
