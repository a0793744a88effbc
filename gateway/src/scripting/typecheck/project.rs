//! The temporary folder that tsc works in.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use serde_json::json;
use tempfile::TempDir;
use toolbind_codegen::emit;
use toolbind_codegen::model::{Tool, names};
use toolbind_sandbox::Parsed;

use crate::scripting::pool::Pool;

pub(super) const SCRIPT: &str = "script.ts";
/// A file with a deliberate type error. If tsc does not report it, it has checked no types, as happens after a syntax
/// error.
pub(super) const CANARY: &str = "canary.ts";

type Files = BTreeMap<String, String>;

/// What the script is checked against.
#[derive(Clone, Copy)]
pub(super) enum Tools {
    Typed,
    /// Imports find nothing, and the servers' globals are `any`.
    Untyped,
}

impl Tools {
    pub(super) fn config(self) -> &'static str {
        match self {
            Self::Typed => "tsconfig.json",
            Self::Untyped => "untyped.json",
        }
    }
}

pub(super) struct Project(TempDir);

impl Project {
    pub(super) async fn write(parsed: &Parsed, servers: &Pool) -> Result<Self, String> {
        let mut typed = emit::client_types();
        let is_free = |name: &&str| servers.iter().all(|server| server.global != *name);
        let client = names::CLIENT_GLOBALS.split(' ').chain(names::YIELDING_GLOBALS.split(' ').filter(is_free));
        let mut declarations: String = client.clone().map(of_client).collect();
        let mut untyped: String = client.map(anything).collect();
        for server in servers.iter() {
            let (name, global) = (server.name(), &server.global);
            untyped += &anything(global);
            // A server that can't be bound fails at its first call, with a better message than tsc's.
            let model = if parsed.servers.iter().any(|used| used == name) { server.model().await.ok() } else { None };
            let Some(model) = model else {
                declarations += &anything(global);
                continue;
            };
            let is_mentioned = |tool: &Tool| {
                let types = tool.type_names().into_iter().chain(tool.data_type_name());
                types.chain([tool.function_name()]).any(|name| parsed.source.contains(name))
            };
            typed.extend(emit::server_modules(&model, is_mentioned).map_err(|error| error.to_string())?);
            let namespace = format!("export * from './index.js'\nexport as namespace {global}\n");
            typed.insert(format!("servers/{name}/server-global.d.ts"), namespace);
        }
        declarations.extend(typed.keys().flat_map(|path| under_any_prefix(path)));
        typed.insert("typed.d.ts".to_owned(), declarations);

        let mut files = Files::from([
            (SCRIPT.to_owned(), parsed.source.clone()),
            (CANARY.to_owned(), "const canary: number = ''\n".to_owned()),
            ("sandbox.d.ts".to_owned(), names::SANDBOX_GLOBALS.split(' ').map(anything).collect()),
        ]);
        let untyped = Files::from([("untyped.d.ts".to_owned(), untyped)]);
        let configs = [(Tools::Typed, &typed), (Tools::Untyped, &untyped)]
            .map(|(tools, own)| (tools.config().to_owned(), config(files.keys().chain(own.keys()))));
        files.extend(typed.into_iter().chain(untyped).chain(configs));
        save(&files).map(Self).map_err(|error| format!("can't write to a temporary folder: {error}"))
    }

    pub(super) fn dir(&self) -> &Path {
        self.0.path()
    }
}

/// Declares a module under any path prefix. The sandbox looks only at the end of an import's path, so that a script can
/// be kept anywhere, and tsc must do the same.
fn under_any_prefix(file: &str) -> Vec<String> {
    let module = if file == "client.d.ts" { Some("client") } else { file.strip_suffix(".ts") };
    let Some(module) = module.filter(|module| !module.ends_with(".d") && !module.starts_with("runtime/")) else {
        return Vec::new();
    };
    let endings = ["", ".js", ".ts"].map(|extension| format!("{module}{extension}"));
    let endings = endings.iter().map(String::as_str).chain(module.strip_suffix("/index"));
    endings.map(|ending| format!("declare module '*/{ending}' {{ export * from 'sdk/{module}.js' }}\n")).collect()
}

fn anything(name: &str) -> String {
    format!("declare const {name}: any\ntype {name} = any\n")
}

fn of_client(name: &str) -> String {
    format!("declare const {name}: typeof import('./client.js').{name}\n")
}

/// With `noResolve`, tsc loads these files and its own libraries, whatever the script imports or refers to.
fn config<'a>(files: impl Iterator<Item = &'a String>) -> String {
    let options = json!({
        "noResolve": true,
        "noEmit": true,
        "strict": false,
        "types": [],
        "paths": { "sdk/*": ["./*"] },
        "lib": ["esnext"],
        "target": "esnext",
        "module": "preserve",
        "moduleDetection": "force",
        "allowImportingTsExtensions": true,
        "allowUmdGlobalAccess": true,
        "skipLibCheck": true,
    });
    json!({ "compilerOptions": options, "files": Vec::from_iter(files) }).to_string()
}

fn save(files: &Files) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let dir = builder.prefix("toolbind-typecheck-").tempdir()?;
    for (name, text) in files {
        let path = dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(dir.path()))?;
        fs::write(path, text)?;
    }
    Ok(dir)
}
