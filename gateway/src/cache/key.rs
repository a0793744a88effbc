//! Names a server's files after all that can make it another server, or another account on it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde_json::json;
use sha2::{Digest, Sha256};
use toolbind_codegen::settings::InheritEnv;
use toolbind_project::{Endpoint, ServerEntry};

use crate::runtime_builder;
use crate::serve::NESTING_MARK;

pub(super) struct CacheKey {
    entry: Arc<ServerEntry>,
    /// A digest of the catalog in its SDK folder, so that a newly generated one wins over an older list in the cache.
    /// It is `None` if that catalog can't be read. The server then starts at once, and the error is reported.
    saved: OnceLock<Option<String>>,
}

impl CacheKey {
    pub fn new(entry: Arc<ServerEntry>) -> Self {
        Self { entry, saved: OnceLock::new() }
    }

    /// It is worked out anew each time, since the user may have logged in meanwhile. It leaves out the filter and the
    /// other settings, which are applied to the cached catalog.
    pub fn digest(&self) -> Option<String> {
        let entry = &self.entry;
        let mut endpoint = entry.endpoint.clone()?;
        let mut inherited = BTreeMap::new();
        if let Endpoint::Stdio { env, .. } = &mut endpoint {
            // Only `serve` sets this, and `status` must arrive at the same key.
            env.shift_remove(NESTING_MARK);
            inherited = inherited_variables(entry);
        }
        let endpoint = endpoint.to_json();
        let resolved = toolbind_runtime::fingerprint(&entry.name, &endpoint, entry.base_dir())?;
        let account = runtime_builder(entry, &json!({ "name": entry.name, "endpoint": endpoint })).login_account();
        let saved = self.saved.get_or_init(|| {
            let catalog = entry.saved_catalog().ok()?;
            Some(catalog.map(|catalog| digest_of(&catalog.to_json())).unwrap_or_default())
        });
        let facts =
            json!([entry.name, endpoint, resolved, account, entry.settings.inherit_env, inherited, saved.as_ref()?]);
        Some(digest_of(&facts.to_string()))
    }
}

pub(super) fn digest_of(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

/// The inherited variables that may choose the account.
///
/// If the server inherits all, these are the ones that start with the first word of its name, such as `GITHUB_TOKEN`
/// for `github-work`. Many of the others differ at each start, so with them the cache would never be used.
fn inherited_variables(entry: &ServerEntry) -> BTreeMap<String, String> {
    let first_word = |name: &str| name.split(['-', '_']).next().unwrap_or_default().to_ascii_uppercase();
    let counts = |variable: &str| match &entry.settings.inherit_env {
        Some(InheritEnv::Names(names)) => names.iter().any(|name| name.eq_ignore_ascii_case(variable)),
        Some(InheritEnv::All(true)) => first_word(variable) == first_word(&entry.name),
        Some(InheritEnv::All(false)) | None => false,
    };
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    std::env::vars_os().map(|(name, value)| (text(name), text(value))).filter(|(name, _)| counts(name)).collect()
}
