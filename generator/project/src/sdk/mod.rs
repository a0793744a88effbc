//! The SDK folder: reading what it holds, and bringing its files up to date.

mod changes;
mod config;
mod endpoint;
mod filter;
mod hold;
mod journal;
mod jsonc;
mod learned;
mod lock;
mod merge;
mod package;
mod policy;
mod rules;
mod secrets;
mod serve;
pub(crate) mod stored;
mod stray_asks;
pub(crate) mod strays;
mod transaction;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toolbind_codegen::Catalog;
use toolbind_codegen::emit::{self, EmitError, EmitOptions, Package, RuntimeSource, parallel};
use toolbind_codegen::learn::Learned;
use toolbind_codegen::model::{self, ModelInput, ServerLock, ServerModel};
use toolbind_codegen::settings::{ServerSettings, filtered};

use crate::Error;
pub use changes::{Change, ChangeKind};
use config::Config;
pub(crate) use config::FILE as CONFIG_FILE;
pub use config::Language;
pub use endpoint::Endpoint;
pub use filter::misspelt_exclusions;
pub(crate) use filter::unmatched_globs;
pub use hold::Hold;
use lock::Lock;
pub(crate) use merge::IncomingServer;
use package::Mistake;
pub use policy::{ApprovalRules, Policy};
pub(crate) use rules::FileRules;
pub use secrets::Secret;
pub(crate) use secrets::{DOLLAR, WORKSPACE};
pub use serve::ServeSettings;

/// An SDK folder, with edits that reach the disk only through [`Plan::write`].
#[derive(Debug)]
pub struct Sdk {
    dir: PathBuf,
    config: Config,
    new_catalogs: BTreeMap<String, Catalog>,
    new_samples: BTreeMap<String, Learned>,
    /// The lock's record of what config files gave, once a merge has read and changed it.
    given: Option<BTreeMap<String, merge::Given>>,
}

/// What generation would do to the folder.
#[derive(Debug)]
pub struct Plan {
    /// The model of each server that has a catalog, in the order of their names.
    pub models: Vec<ServerModel>,
    /// The files that differ from what is on disk.
    pub changes: Vec<Change>,
    /// Literals in `toolbind.json` that generated code reads from the environment instead.
    pub secrets: Vec<Secret>,
    /// Entries of `toolbind.json` that have no effect.
    pub warnings: Vec<String>,
    /// The text of `toolbind.json` that the plan was made from.
    config_text: Option<String>,
}

/// One server's part of a [`Plan`]. A server without a catalog gets no code, and only keeps its names in the lock.
#[derive(Default)]
struct ServerPlan {
    names: ServerLock,
    model: Option<ServerModel>,
    catalog: Option<String>,
    secrets: Vec<Secret>,
    warnings: Vec<String>,
}

impl Sdk {
    /// Reads an SDK folder's `toolbind.json`; the rest is read when it is needed. A folder that does not exist is empty.
    /// A write that was killed is first finished or undone.
    pub fn open(dir: impl Into<PathBuf>) -> Result<Self, Error> {
        let dir = dir.into();
        if dir.is_file() {
            return Err(Error::invalid(&dir, "is a file, not a folder", "name a folder"));
        }
        let read = || Hold::settle(&dir, |_| {}).and_then(|()| Self::read(dir.clone()));
        // Try twice, since a write that began just now can make the files inconsistent for a moment.
        read().or_else(|_| read())
    }

    fn read(dir: PathBuf) -> Result<Self, Error> {
        let config = Config::read(&dir)?;
        Ok(Self { dir, config, new_catalogs: BTreeMap::new(), new_samples: BTreeMap::new(), given: None })
    }

    /// Refuses a folder in which `server` was moved or removed since `earlier` was read.
    pub fn refuse_changed_server(&self, earlier: &Self, server: &str) -> Result<(), Error> {
        let is_same = self.config.servers.get(server) == earlier.config.servers.get(server);
        if is_same { Ok(()) } else { Err(config::changed(&self.dir)) }
    }

    /// The folder, as it was named.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Whether the folder had a `toolbind.json` when it was opened.
    pub fn exists(&self) -> bool {
        self.config.on_disk.is_some()
    }

    /// The names of the servers.
    pub fn servers(&self) -> impl Iterator<Item = &str> {
        self.config.servers.keys().map(String::as_str)
    }

    /// Where a server is. One that came from a saved catalog has no endpoint.
    pub fn endpoint(&self, server: &str) -> Option<&Endpoint> {
        self.config.servers.get(server)?.as_ref()
    }

    /// The user's settings for a server, if there are any. The filter includes the tool lists in the server's entry.
    pub fn settings(&self, server: &str) -> Option<&ServerSettings> {
        self.config.settings_in_force(server)
    }

    /// The names that a server's tools and types already have.
    pub fn names(&self, server: &str) -> Result<ServerLock, Error> {
        Lock::read_server(&self.dir, server)
    }

    /// What scripts may call. It denies the tools of a disabled server.
    pub fn policy_in_force(&self) -> &Policy {
        &self.config.policy_in_force
    }

    /// Which calls of scripts need a person's yes.
    pub fn approval_rules(&self) -> &ApprovalRules {
        &self.config.approval
    }

    /// What `toolbind.json` sets for `serve` and `run`.
    pub fn serve_settings(&self) -> &ServeSettings {
        &self.config.serve
    }

    /// The languages that are generated.
    pub fn languages(&self) -> &[Language] {
        &self.config.languages
    }

    /// A server's stored catalog, if it ever gave one.
    pub fn catalog(&self, server: &str) -> Result<Option<Catalog>, Error> {
        let path = self.dir.join(catalog_path(server));
        let parse = |text: String| {
            Catalog::parse(&text).map_err(|error| {
                let help = "restore the file, or run `toolbind generate` to fetch the catalog again";
                Error::invalid(&path, format!("can't be used: {error}"), help)
            })
        };
        stored::read(&path)?.map(parse).transpose()
    }

    /// Replaces a server's catalog. A server that is new is added.
    pub fn set_catalog(&mut self, server: &str, catalog: Catalog) {
        self.config.add_server(server);
        self.new_catalogs.insert(server.to_owned(), catalog);
    }

    /// Replaces a server's settings.
    pub fn set_settings(&mut self, server: &str, settings: ServerSettings) {
        self.config.set_settings(server, settings);
    }

    /// Chooses the languages, for this and later generations.
    pub fn set_languages(&mut self, languages: &[Language]) {
        self.config.set_languages(languages);
    }

    /// Makes the crates depend on the runtime at a git URL, or at a path that is absolute or
    /// relative to the folder, instead of on a copy.
    pub fn set_runtime(&mut self, runtime: &str) {
        self.config.set_runtime(runtime);
    }

    /// Generates every file in memory, and compares them with the folder.
    pub fn plan(&self) -> Result<Plan, Error> {
        self.config.refuse_shared_variables(&self.dir)?;
        let package = self.config.package.checked(self.config.runtime.is_none()).map_err(|it| self.mistake(it))?;
        let mut plan = Plan {
            models: Vec::new(),
            changes: Vec::new(),
            secrets: Vec::new(),
            warnings: self.config.unused_settings(),
            config_text: self.config.on_disk.clone(),
        };
        let mut files = BTreeMap::new();
        let mut old_lock = Lock::read(&self.dir)?;
        let mut lock = Lock { given: self.given.clone().unwrap_or(old_lock.given), ..Lock::default() };
        lock.given.retain(|name, _| self.config.servers.contains_key(name));
        let servers = self.servers().map(|name| (name, old_lock.servers.remove(name).unwrap_or_default()));
        let tools = |name: &str| self.new_catalogs.get(name).map_or(0, |catalog| catalog.tools.len());
        let parts =
            parallel::map(servers, |(name, _)| tools(name), |(name, names)| self.plan_server(name, names, &package));
        for (name, part) in self.servers().zip(parts) {
            let part = part?;
            files.extend(part.catalog.map(|text| {
                let path = catalog_path(name);
                let text = emit::marked(&path, &text);
                (path, text)
            }));
            plan.models.extend(part.model);
            plan.secrets.extend(part.secrets);
            plan.warnings.extend(part.warnings);
            lock.servers.insert(name.to_owned(), part.names);
        }
        files.extend(self.code(&plan.models, &package)?);
        lock.files = files.keys().cloned().collect();

        plan.changes = changes::between(&self.dir, &old_lock.files, files)?;
        plan.changes.extend(self.learned_changes()?);
        let lock = lock.to_json().map_err(|error| Error::internal(&self.dir, format!("can't be locked: {error}")))?;
        plan.changes.extend(changes::of_own_file(&self.dir, lock::FILE, emit::marked(lock::FILE, &lock))?);
        // `toolbind.json` goes last, because the journal never has to undo the last change, and this file is the
        // user's.
        plan.changes.extend(self.config.change(&self.dir)?);
        Ok(plan)
    }

    fn code(&self, models: &[ServerModel], package: &Package) -> Result<BTreeMap<String, String>, Error> {
        let has_chosen_name = |server: &str| self.settings(server).is_some_and(|it| it.crate_name().is_some());
        package::refuse_shared_crate_names(models, package, has_chosen_name).map_err(|it| self.mistake(it))?;
        emit::package_files(models, &self.emit_options()?, package).map_err(|error| match error {
            EmitError::Setting(problem) => self.mistake(Mistake {
                problem: format!("has a setting that can't be followed: {problem}"),
                help: "correct the setting there",
            }),
            error => Error::internal(&self.dir, format!("can't be generated: {error}")),
        })
    }

    fn mistake(&self, Mistake { problem, help }: Mistake) -> Error {
        Error::invalid(&self.dir.join(CONFIG_FILE), problem, help)
    }

    fn plan_server(&self, name: &str, names: ServerLock, package: &Package) -> Result<ServerPlan, Error> {
        let catalog = match self.new_catalogs.get(name) {
            Some(catalog) => Some(Cow::Borrowed(catalog)),
            None => self.catalog(name)?.map(Cow::Owned),
        };
        let Some(catalog) = catalog else {
            let warnings = vec![format!("server `{name}` has no catalog yet, so it has no code")];
            return Ok(ServerPlan { names, warnings, ..ServerPlan::default() });
        };
        let endpoint = self.endpoint(name).filter(|_| package.endpoint);
        let (endpoint, secrets) = endpoint.map(|endpoint| endpoint.without_secrets(name)).unzip();
        let settings = self.settings(name).cloned().unwrap_or_default();
        let (endpoint, learned) = (endpoint.map(|endpoint| endpoint.to_json()), self.learned(name)?);
        let build = |catalog: &Catalog, lock: &ServerLock| {
            let catalog = &filtered(Cow::Borrowed(catalog), &settings);
            let (endpoint, settings, learned) = (endpoint.as_ref(), &settings, &learned);
            model::build(ModelInput { name, catalog, endpoint, settings, lock, learned })
        };
        // An older lock does not record which fields are boxed, so work that out from the stored catalog that it was
        // written for. Skip this if that catalog can't be read: the new one is about to replace it.
        let needs_saved = !names.has_layout() && names != ServerLock::default() && self.new_catalogs.contains_key(name);
        let names = match needs_saved.then(|| self.catalog(name).ok().flatten()).flatten() {
            Some(saved) => build(&saved, &names).lock,
            None => names,
        };
        let model = build(&catalog, &names);
        Ok(ServerPlan {
            names: model.lock.clone(),
            model: Some(model),
            catalog: Some(catalog.to_json()),
            secrets: secrets.unwrap_or_default(),
            warnings: [misspelt_exclusions(name, &catalog, &settings), self.unmatched_globs(name, &catalog)].concat(),
        })
    }

    fn emit_options(&self) -> Result<EmitOptions, Error> {
        let runtime = match &self.config.runtime {
            None => RuntimeSource::Copy,
            Some(url) if is_git_url(url) => {
                if secrets::git_url_has_secret(url) {
                    let help = "take it out of the URL, and let git's credential helper supply it";
                    return Err(Error::invalid(&self.dir, "can't hold the runtime's password or token", help));
                }
                RuntimeSource::Git(url.clone())
            }
            Some(path) => RuntimeSource::Path(path.clone()),
        };
        Ok(EmitOptions {
            rust: self.languages().contains(&Language::Rust),
            typescript: self.languages().contains(&Language::TypeScript),
            runtime,
        })
    }
}

impl Plan {
    /// Makes all of the changes or, on an error, none. `hold` is the one that the folder was opened with.
    pub fn write(&self, hold: &Hold) -> Result<(), Error> {
        transaction::apply(hold, &self.changes, || config::refuse_changed(hold.dir(), self.config_text.as_deref()))
    }
}

/// Whether a `runtime` names a git repository rather than a folder.
pub fn is_git_url(runtime: &str) -> bool {
    runtime.contains("://")
}

fn catalog_path(server: &str) -> String {
    format!("catalogs/{server}.json")
}
