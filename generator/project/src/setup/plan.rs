//! Plans `setup`: which servers move, and what the host's file and toolbind's config then say.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use super::binary::Binary;
use super::change::{Change, Rewrite};
use super::config::{self, Config};
use super::entry::{Names, mentions, updates};
use super::host_file::{self, Edit, Launch};
use super::preview::{Preview, for_shell, rules_of};
use super::record::{ConfigChange, Entry, Outcome, State};
use super::survey::Survey;
use super::{Setups, host_files, late_rules, path_text};
use crate::Error;
use crate::hosts::facts::{ENTRY, GatewayFacts, HostFacts, Movable, Scope, ServerFacts};
use crate::sdk::stored::fingerprint;

/// How long a host is asked to wait for a call. It leaves room above `yieldAfter` for servers to start.
const HOST_TIMEOUT_MS: u64 = 120_000;

/// Plans the setup of one host's file after another.
pub struct Planner<'a> {
    setups: &'a Setups,
    binary: Binary,
    names: Names,
    /// The keys of the hosts' servers, with those that have moved.
    servers: Names,
}

/// What the scopes of one file have come to so far.
struct Draft {
    text: String,
    state: State,
    configs: Vec<ConfigChange>,
    preview: Preview,
}

impl<'a> Planner<'a> {
    /// Looks at the program's own path, and at the entries that hosts already have.
    pub fn new(setups: &'a Setups) -> Result<Self, Error> {
        let (mut names, mut servers) = (Names::default(), Names::default());
        // A file or record that can't be read is reported when its own turn comes.
        for entry in setups.folders().flatten().flat_map(|folder| folder.state.entries) {
            names.take(&entry.host, entry.project.as_deref(), &entry.name);
            entry.keys.values().for_each(|key| servers.take(&entry.host, entry.project.as_deref(), key));
        }
        let read = |file: &Path| HostFacts::read(file, &fs::read_to_string(file).ok()?).ok();
        for facts in host_files()?.iter().filter_map(|file| read(file)) {
            for scope in &facts.scopes {
                let (host, project) = (facts.host.name(), scope.project.as_deref());
                if scope.entry.is_some() {
                    names.take(host, project, ENTRY);
                }
                scope.servers.iter().for_each(|server| servers.take(host, project, &server.key));
            }
        }
        Ok(Self { setups, binary: Binary::find(&setups.state)?, names, servers })
    }

    /// The word with which the user can start toolbind after the setup.
    pub fn program(&self) -> String {
        if self.binary.is_copy { for_shell(&self.binary.path.to_string_lossy()) } else { ENTRY.to_owned() }
    }

    /// Reads a host's file.
    pub fn survey(&self, file: &Path) -> Result<Survey, Error> {
        // The copy is not made if no server moves, so until then the user needs their package runner.
        let program = if self.binary.source.is_some() { ENTRY.to_owned() } else { self.program() };
        Survey::read(&self.setups.root, file, program)
    }

    /// The change that moves what can move.
    pub fn plan(&mut self, survey: Survey) -> Result<Change, Error> {
        let mut draft = Draft {
            text: survey.text.clone(),
            state: survey.folder.state.clone(),
            configs: Vec::new(),
            preview: Preview::new(survey.facts.host.name(), &survey.file),
        };
        for scope in &survey.facts.scopes {
            self.plan_scope(&survey, scope, &mut draft)?;
        }
        let Draft { text, mut state, configs, mut preview } = draft;
        let is_rewritten = text != survey.text;
        if is_rewritten {
            survey.facts.warnings.iter().for_each(|warning| preview.add("note", warning));
            // A link may lead into a repository of dotfiles.
            if is_tracked_by_git(&survey.folder.host_file) {
                preview.add("note", "git tracks this file, and the entry names paths of this machine: don't commit it");
            }
            preview.add("backup", survey.folder.before(state.steps + 1).to_string_lossy());
        }
        for project in &survey.other_projects {
            preview.add("note", format!("for the servers of {}, run setup in that folder", project.display()));
        }
        let needs_copy = self.binary.source.is_some() && !state.entries.is_empty();
        if needs_copy {
            let copy = self.binary.path.display();
            preview.add("copies", format!("toolbind to {copy}, since the folder that it runs from may not last"));
        }
        let change = Change { binary: needs_copy.then(|| self.binary.clone()), ..Change::new(survey.folder, preview) };
        if !is_rewritten {
            return Ok(change);
        }
        state.steps += 1;
        let outcome = Outcome::Moved { state, configs };
        change.with(Rewrite { old: survey.text, new: text, outcome, relies_on: Vec::new() })
    }

    fn plan_scope(&mut self, survey: &Survey, scope: &Scope, draft: &mut Draft) -> Result<(), Error> {
        let known = draft.state.entries.iter().position(|entry| entry.table == scope.table);
        let mut entry = known.map_or_else(|| self.new_entry(survey, scope), |at| draft.state.entries[at].clone());
        let config_file = survey.folder.path.join(&entry.config);
        let config_path = path_text(&config_file)?;
        let in_host = entry.path().iter().try_fold(&survey.root, |value, key| value.get(key));
        let is_ours = known.is_some() && in_host.is_some_and(|it| mentions(it, &config_path));
        let servers: Vec<_> = scope.servers.iter().filter(|server| !(is_ours && server.key == entry.name)).collect();
        let can_move = servers.iter().any(|server| server.movable.is_ok());
        if in_host.is_some() && !is_ours && can_move {
            let problem = format!("has an entry `{}` that setup did not write for this file", entry.name);
            let help = "rename or remove that entry; if the project was moved, run `toolbind setup --undo` first";
            return Err(Error::invalid(&survey.file, problem, help));
        }
        if !is_ours && !can_move {
            let reasons = servers.iter().filter_map(|server| Some((&server.key, server.movable.as_ref().err()?)));
            reasons.for_each(|(key, reason)| draft.preview.add("stays", format!("{key}, since {reason}")));
            if known.is_some() {
                let note =
                    format!("its entry `{}` is gone or changed; `setup --undo` gives back the servers", entry.name);
                draft.preview.add("note", note);
            }
            return Ok(());
        }

        let old_config = survey.folder.config(&entry.config)?;
        if is_ours && old_config.is_none() {
            return Err(Error::invalid(
                &config_file,
                "is missing",
                "run `toolbind setup --undo`, and then setup again",
            ));
        }
        let template = Config::template(scope.gateway.timeout);
        let mut config = Config::parse(&config_file, old_config.as_ref().unwrap_or(&template))?;
        if old_config.is_none() {
            config.adopt(&survey.root, &scope.servers);
        }
        if is_ours {
            for note in late_rules::notes(survey, &entry, config.root(), &config_path) {
                draft.preview.add("note", note);
            }
        }
        let cant_edit = |problem: String| Error::invalid(&survey.file, problem, "nothing was changed");
        // The survey has judged the host's rules for an entry named `toolbind`, and this one may have another name.
        let scopes = HostFacts::read_for(&survey.file, &survey.text, &entry.name)?.scopes;
        let scope = scopes.iter().find(|it| it.table == scope.table).unwrap_or(scope);
        let gateway =
            host_file::gateway_after_edits(&survey.file, &survey.text, survey.facts.host, scope, &entry.name)?;
        let mut edits = Vec::new();
        entry.stayed.clear();
        for server in servers {
            let outcome = server
                .movable
                .as_ref()
                .map_err(String::clone)
                .and_then(|movable| admit(&gateway, server, movable, &mut entry, &mut config).map(|()| movable));
            match outcome {
                Ok(movable) => {
                    edits.push(Edit::Remove { path: server.path.clone() });
                    describe(survey, server, movable, &mut draft.preview);
                    if self.servers.is_in_other_scope(&entry.host, scope.project.as_deref(), &server.key) {
                        let key = &server.key;
                        draft.preview.add(
                            "note",
                            format!("a project's `{key}` will no longer hide your own: the model gets both"),
                        );
                    }
                }
                Err(reason) => entry.stayed.push((server.key.clone(), reason)),
            }
        }
        entry.stayed.iter().for_each(|(key, reason)| draft.preview.add("stays", format!("{key}, since {reason}")));
        let has_moves = !edits.is_empty();
        if !has_moves && !is_ours {
            return Ok(());
        }

        let launch = self.launch(&entry, &config_path, scope)?;
        let wanted = host_file::entry(survey.facts.host, &scope.table, &launch);
        if is_ours {
            edits.extend(updates(&entry.path(), &entry.written, &wanted));
        } else {
            edits.push(Edit::Set { path: entry.path(), value: wanted.clone() });
        }
        if edits.is_empty() {
            draft.preview.add("set up", format!("`{}` serves {config_path}", entry.name));
            return Ok(());
        }
        let command = format!("{} serve --config {}", for_shell(&launch.command), for_shell(&config_path));
        draft.preview.add(if is_ours { "entry" } else { "adds" }, format!("`{}`: {command}", entry.name));
        if has_moves {
            let rules = host_file::rule_edits(survey.facts.host, &draft.text, scope, &entry.name).map_err(cant_edit)?;
            if !is_ours {
                describe_rules(&entry, &rules, &mut draft.preview);
            }
            edits.extend(rules);
        }
        draft.text = host_file::apply(&draft.text, &edits).map_err(cant_edit)?;

        let new_config = config.text()?;
        let is_unedited = old_config.as_ref().is_none_or(|old| Some(fingerprint(old)) == entry.unedited);
        entry.unedited = is_unedited.then(|| fingerprint(&new_config));
        entry.written = wanted;
        draft.configs.push(ConfigChange { name: entry.config.clone(), old: old_config, new: new_config });
        self.names.take(&entry.host, entry.project.as_deref(), &entry.name);
        match known {
            Some(at) => draft.state.entries[at] = entry,
            None => draft.state.entries.push(entry),
        }
        Ok(())
    }

    fn new_entry(&self, survey: &Survey, scope: &Scope) -> Entry {
        let host = survey.facts.host.name();
        let is_first = survey.facts.scopes.first().is_some_and(|first| first.table == scope.table);
        let config = if is_first {
            config::NAME.to_owned()
        } else {
            format!("servers-{}.json", fingerprint(scope.table.join("/")))
        };
        // If the scope has a `toolbind` of its own, say so rather than add a second gateway beside it.
        let name =
            if scope.entry.is_some() { ENTRY.to_owned() } else { self.names.free(host, scope.project.as_deref()) };
        let (table, project) = (scope.table.clone(), scope.project.clone());
        Entry { host: host.to_owned(), table, project, name, config, ..Entry::default() }
    }

    fn launch(&self, entry: &Entry, config: &str, scope: &Scope) -> Result<Launch, Error> {
        let mut env = entry.env.clone();
        // A host may not have the variable that moved the state folder, and `serve` must find the logins there.
        if ["TOOLBIND_HOME", "XDG_STATE_HOME"].iter().any(|name| env::var_os(name).is_some_and(|it| !it.is_empty())) {
            env.insert("TOOLBIND_HOME".to_owned(), path_text(&self.setups.state)?);
        }
        let args = ["serve", "--config", config].map(str::to_owned).to_vec();
        let (command, env_vars) = (path_text(&self.binary.path)?, entry.passed_variables.clone());
        let is_short = scope.gateway.timeout.is_some_and(|timeout| timeout.as_millis() < HOST_TIMEOUT_MS.into());
        Ok(Launch { command, args, env, env_vars, timeout_ms: is_short.then_some(HOST_TIMEOUT_MS) })
    }
}

/// Puts a server behind the entry, unless something would be lost. The error completes "it stays, since ...".
fn admit(
    gateway: &GatewayFacts,
    server: &ServerFacts,
    movable: &Movable,
    entry: &mut Entry,
    config: &mut Config,
) -> Result<(), String> {
    if let Some(reason) = &gateway.blocked {
        return Err(reason.clone());
    }
    let never_asks = movable.asked.is_empty() && movable.approved.iter().any(|glob| glob == "*");
    if gateway.runs_approve_unasked && !never_asks {
        let name = &entry.name;
        return Err(format!(
            "the host would run the tool `approve` of `{name}` without asking you; make it ask, and run setup again"
        ));
    }
    if let Some(variable) = entry.clashing_variable(movable) {
        return Err(format!("it needs another value of {variable} than a server before it"));
    }
    config.add(&server.name, movable)?;
    for variable in movable.secrets.iter().filter(|variable| !entry.env.contains_key(*variable)) {
        config.withhold(variable);
    }
    entry.pass_on_to(movable);
    entry.keys.insert(server.name.clone(), server.key.clone());
    if !entry.moved.contains(&server.name) {
        entry.moved.push(server.name.clone());
    }
    Ok(())
}

/// Names the server and its rules. Its command, URL and variables may hold secrets, so they are not shown.
fn describe(survey: &Survey, server: &ServerFacts, movable: &Movable, preview: &mut Preview) {
    let renamed = if server.key == server.name { String::new() } else { format!(", as {}", server.name) };
    preview.add("moves", format!("{}{renamed}{}", server.key, rules_of(movable)));
    survey.notes.iter().filter(|(path, _)| *path == server.path).for_each(|(_, note)| preview.add("note", note));
}

fn describe_rules(entry: &Entry, edits: &[Edit], preview: &mut Preview) {
    let key = |(Edit::Remove { path } | Edit::Set { path, .. } | Edit::Append { path, .. }): &Edit| path.join(".");
    let mut keys: Vec<String> = edits.iter().map(key).collect();
    keys.dedup();
    if !keys.is_empty() {
        preview.add("sets", format!("{}, so that the host's rules fit the entry", keys.join(", ")));
    }
    preview.add("rules", "any other tool that is not read-only asks you first");
    if entry.name != ENTRY {
        preview.add(
            "note",
            format!("an entry named `{ENTRY}` would clash with another that the host loads along with it"),
        );
    }
}

fn is_tracked_by_git(file: &Path) -> bool {
    let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else { return false };
    let mut git = Command::new("git");
    // A repository's own config could name a program to run as its monitor.
    git.args(["-c", "core.fsmonitor=false", "ls-files", "--error-unmatch", "--"]).arg(name).current_dir(folder);
    git.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    folder.ancestors().any(|above| above.join(".git").exists()) && git.status().is_ok_and(|status| status.success())
}
