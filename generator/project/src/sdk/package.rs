//! Reads `package` in `toolbind.json`: the names, version and licence of what is generated.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value, json};
use toolbind_codegen::emit::Package;
use toolbind_codegen::model::ServerModel;
use toolbind_codegen::settings::ServerSettings;

use super::strays::{edits, pairs, split_dotted};

const BLOCK: &str = "package";
const KEYS: [&str; 7] = ["npm", "version", "license", "description", "registry", "runtimeCrate", "endpoint"];
const LONGEST_NPM_NAME: usize = 214;

/// What is wrong with a setting, in words that follow the file's name, and what to do about it.
#[derive(Debug)]
pub(super) struct Mistake {
    pub problem: String,
    pub help: &'static str,
}

/// The block as it was written. Its values are checked only when code is generated, so a bad one stops no script.
#[derive(Debug, Default)]
pub(super) struct PackageBlock(Value);

impl PackageBlock {
    /// A key that has no effect gets a warning. It can't be refused, since format 1 lets users have a `package` of
    /// their own.
    pub fn read(path: &Path, root: &Map<String, Value>, warnings: &mut Vec<String>) -> Self {
        let (file, keys) = (path.display(), KEYS.join(", "));
        warnings.extend(ineffective_keys(root).into_iter().map(|key| {
            format!(
                "{file} has a key `{key}` that has no effect; a top-level `{BLOCK}` object takes these keys: {keys}"
            )
        }));
        Self(root.get(BLOCK).cloned().unwrap_or_default())
    }

    /// The settings, if all are usable. `has_runtime_copy` is false if `runtime` names a runtime elsewhere.
    pub fn checked(&self, has_runtime_copy: bool) -> Result<Package, Mistake> {
        let mut package = Package::default();
        package.npm = self.text("npm", is_npm_name, "write a name that npm takes, such as \"@acme/tools\"")?;
        package.version = self.text("version", is_version, "write a version such as \"1.2.0\" or \"1.2.0-beta.1\"")?;
        package.license = self.text("license", is_line, "write an SPDX expression, such as \"MIT\"")?;
        package.description = self.text("description", is_line, "write one line of text")?;
        let help = "write the name that your Cargo configuration gives the registry, or \"crates-io\"";
        package.registry = self.text("registry", is_registry_name, help)?;
        let help = "write a crate's name in lower case, such as \"acme-mcp-runtime\"";
        package.runtime_crate = self.text("runtimeCrate", is_crate_name, help)?;
        package.endpoint = match &self.0["endpoint"] {
            Value::Null => true,
            other => other.as_bool().ok_or_else(|| unusable("endpoint", "write true or false"))?,
        };

        let mistake = |problem: &str, help| Err(Mistake { problem: problem.to_owned(), help });
        if package.runtime_crate.is_some() && !has_runtime_copy {
            let help = "take one of them out: only the SDK's own copy of the runtime can have another name";
            return mistake("has both `runtime` and `package.runtimeCrate`", help);
        }
        if package.registry.is_some() && package.version.is_none() {
            return mistake("has a `package.registry` but no `package.version`", "add the version to publish");
        }
        // Anyone could register the runtime's usual name there, and the published crates would then run their code.
        if package.registry.as_deref() == Some("crates-io") && package.runtime_crate.is_none() {
            let help = "set `package.runtimeCrate` to a name that you own there, and publish the runtime's copy first";
            return mistake("publishes to crates.io, where toolbind has not published its runtime", help);
        }
        Ok(package)
    }

    fn text(&self, key: &str, is_valid: fn(&str) -> bool, help: &'static str) -> Result<Option<String>, Mistake> {
        match &self.0[key] {
            Value::Null => Ok(None),
            Value::String(text) if is_valid(text) => Ok(Some(text.clone())),
            _ => Err(unusable(key, help)),
        }
    }
}

/// The value is not quoted, since a registry's URL that was written by mistake may hold a token.
fn unusable(key: &str, help: &'static str) -> Mistake {
    Mistake { problem: format!("has a `{BLOCK}.{key}` that can't be used"), help }
}

/// Refuses a name that the user chose and another crate of the SDK has too. To Rust, `-` and `_` are the same.
pub(super) fn refuse_shared_crate_names(
    servers: &[ServerModel],
    package: &Package,
    is_chosen: impl Fn(&str) -> bool,
) -> Result<(), Mistake> {
    let runtime = package.runtime_crate.iter().map(|name| (name.clone(), "the runtime".to_owned(), true));
    let clients = servers.iter().map(|it| (it.crate_name(), format!("server `{}`", it.name), is_chosen(&it.name)));
    let mut owners: BTreeMap<String, (String, bool)> = BTreeMap::new();
    for (name, owner, chosen) in runtime.chain(clients) {
        if let Some((other, other_chosen)) = owners.insert(name.replace('-', "_"), (owner.clone(), chosen))
            && (chosen || other_chosen)
        {
            let problem = format!("gives the crate name `{name}` to both {other} and {owner}");
            return Err(Mistake { problem, help: "give one of them another name" });
        }
    }
    Ok(())
}

/// Unknown keys in the block, a block that is no object, and our keys in a misspelt block or joined to its name by a dot.
fn ineffective_keys(root: &Map<String, Value>) -> Vec<String> {
    let is_like_ours = |key: &str| KEYS.iter().any(|known| edits(key, known) <= 1);
    let mut found = Vec::new();
    for (outer, value) in root {
        let (block, name) = split_dotted(outer);
        let is_no_object = outer == BLOCK && !value.is_object() && !value.is_null();
        if is_no_object || (block == Some(BLOCK) && is_like_ours(name)) {
            found.push(outer.clone());
        }
        let is_stray = |key: &str| {
            if outer == BLOCK { !KEYS.contains(&key) } else { edits(outer, BLOCK) <= 1 && is_like_ours(key) }
        };
        found.extend(pairs(value).filter(|(key, _)| is_stray(key)).map(|(key, _)| format!("{outer}.{key}")));
    }
    found
}

fn is_line(text: &str) -> bool {
    !text.trim().is_empty() && !text.contains(char::is_control)
}

fn is_npm_name(name: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && part.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_.".contains(c))
    };
    let is_well_formed = match name.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, name)| is_part(scope) && is_part(name)),
        None => is_part(name) && !name.starts_with(['_', '-']) && !matches!(name, "node_modules" | "favicon.ico"),
    };
    is_well_formed && name.len() <= LONGEST_NPM_NAME
}

/// Build metadata is refused, since npm drops it and Cargo warns of it in a dependency.
fn is_version(text: &str) -> bool {
    semver::Version::parse(text).is_ok_and(|version| version.build.is_empty())
}

fn is_registry_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

/// Whether the `crate` setting would take the name.
fn is_crate_name(name: &str) -> bool {
    serde_json::from_value::<ServerSettings>(json!({ "crate": name })).is_ok()
}
