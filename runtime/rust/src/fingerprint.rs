//! Tells whether an endpoint still leads to the same server, without keeping its secrets.

use std::{path::Path, sync::Arc};

use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    endpoint::{Overrides, Place},
    manifest::StoredEndpoint,
};

/// A digest of `endpoint`, as `toolbind.json` has it, with its variables expanded and its working folder.
/// It is `None` if the endpoint can't be used, as when a variable is not set. For the gateway; not a stable interface.
pub fn fingerprint(name: &str, endpoint: &Value, base_dir: &Path) -> Option<String> {
    let stored = StoredEndpoint::deserialize(endpoint).ok()?;
    let overrides = Overrides { sdk_dir: Some(base_dir.to_owned()), ..Overrides::default() };
    let facts = match overrides.over(Some(stored)).resolve(name, &Arc::default()).ok()? {
        Place::Http(http) => json!({ "url": http.url, "headers": http.headers }),
        Place::Stdio(stdio) => {
            let folder = std::path::absolute(stdio.cwd.as_deref().unwrap_or(Path::new("."))).ok()?;
            let folder = folder.canonicalize().unwrap_or(folder);
            json!({ "command": stdio.command, "args": stdio.args, "env": stdio.env, "cwd": folder.to_string_lossy() })
        }
    };
    Some(format!("{:x}", Sha256::digest(facts.to_string())))
}
