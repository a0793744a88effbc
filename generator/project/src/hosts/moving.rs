//! Works out the [`facts`](super::facts) about a host's file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::document::Document;
use super::facts::{ENTRY, GatewayFacts, HostFacts, Movable, Scope, ServerFacts};
use super::rules::{Decision, HostRules, Verdict};
use super::variables::Translator;
use super::{Host, HostEntry, distinct_names, entry, handover, own_rules, syntax};
use crate::sdk::strays::pairs;
use crate::sdk::{Endpoint, FileRules};
use crate::{Error, paths};

/// Some hosts wait for a call for hours, unless the entry says otherwise. A script is better off with an error.
const LONGEST_USUAL_CALL: Duration = Duration::from_secs(600);
/// Keys of an entry that ask the host for something that only it can do, and what that is.
const ONLY_THE_HOST: [(&str, &str); 4] = [
    ("headersHelper", "runs a program for its login"),
    ("http_headers_helper", "runs a program for its login"),
    ("environment_id", "starts it in another environment"),
    ("experimental_environment", "starts it in another environment"),
];

impl HostFacts {
    /// Reads `text` as the contents of `file`. The host's other files are read from where they are.
    pub(crate) fn read(file: &Path, text: &str) -> Result<Self, Error> {
        Self::read_for(file, text, ENTRY)
    }

    /// The same, with each scope's `gateway` judged for an entry of this name.
    pub(crate) fn read_for(file: &Path, text: &str, name: &str) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}');
        let document = Document { is_moving: true, ..Document::new(file, syntax::parse(file, text)?)? };
        let own = own_rules(&document, text)?;
        let mut warnings = Vec::new();
        if matches!(document.host, Host::ClaudeDesktop | Host::Cursor | Host::VsCode | Host::Windsurf) {
            warnings.push(format!(
                "{} keeps what you turn off or allow in the app where toolbind can't see it; \
                 write such rules again under `policy` in the entry's servers.json",
                document.host.name()
            ));
        }
        let mut scopes = vec![scope(&document, &own, name, &mut warnings)?];
        for project in document.projects() {
            scopes.push(scope(&project, &own, name, &mut warnings)?);
        }
        let warnings = Vec::from_iter(IndexSet::<String>::from_iter(warnings));
        Ok(Self { host: document.host, scopes, warnings })
    }
}

fn scope(document: &Document, own: &FileRules, gateway_name: &str, warnings: &mut Vec<String>) -> Result<Scope, Error> {
    let rules = HostRules::read(document, document.project.as_deref())?;
    let entries: Vec<_> = document.servers.iter().filter(|(key, _)| *key != ENTRY).collect();
    let mut verdicts: Vec<Verdict> = entries.iter().map(|(key, entry)| rules.verdict(key, entry)).collect();
    let mut asked: Vec<Vec<String>> = verdicts.iter().map(|verdict| verdict.globs(Decision::Ask)).collect();
    for project in known_projects(document)? {
        let rules = HostRules::read(document, Some(&project))?;
        for (((key, entry), verdict), asked) in entries.iter().zip(&mut verdicts).zip(&mut asked) {
            if tighten(verdict, asked, rules.verdict(key, entry)) {
                warnings
                    .push(format!("the rules that {} has for `{key}` will hold in every project", project.display()));
            }
        }
    }
    let names = distinct_names(&entries.iter().map(|(key, _)| key.as_str()).collect::<Vec<_>>());
    let mut servers = Vec::new();
    for ((((key, entry), verdict), asked), name) in entries.into_iter().zip(verdicts).zip(asked).zip(names) {
        let server = HostEntry::new(document, own, key, name, &verdict);
        let movable = movable(document, &rules, &server, &verdict, asked);
        if movable.is_ok() && verdict.has_exception_to_ask() {
            warnings.push(format!("`{key}` has allowed tools among those that ask; they will ask too, as ask wins"));
        }
        if movable.is_ok() && entry.to_string().contains("{file:") {
            warnings.push(format!("`{key}` takes values from a file; they are copied, and won't follow that file"));
        }
        if movable.is_ok() {
            warnings.extend(server.oauth.warnings(key));
            warnings.extend(verdict.notes.iter().cloned());
        }
        let path = document.paths.get(key).cloned().unwrap_or_default();
        servers.push(ServerFacts { key: key.clone(), name: server.name, path, movable });
    }
    let entry = document.servers.get(ENTRY).cloned();
    handover::withhold(document, &mut servers);
    let gateway = gateway(document, gateway_name)?;
    Ok(Scope { table: document.table.clone(), project: document.project.clone(), servers, entry, gateway })
}

/// The projects that may have rules for the servers of a user's own file: the current one, and those that the file lists.
fn known_projects(document: &Document) -> Result<Vec<PathBuf>, Error> {
    if document.project.is_some() {
        return Ok(Vec::new());
    }
    let mut projects: Vec<PathBuf> = pairs(&document.root["projects"]).map(|(folder, _)| folder.into()).collect();
    projects.extend(paths::project_folders(&paths::resolve(".".as_ref())?).map(Path::to_owned));
    projects.retain(|project| project.is_dir());
    projects.sort();
    projects.dedup();
    Ok(projects)
}

/// Adds what one project denies or asks, since one entry serves all projects. Returns whether there was any such rule.
fn tighten(verdict: &mut Verdict, asked: &mut Vec<String>, in_project: Verdict) -> bool {
    let before = (verdict.lists.len(), asked.len());
    for list in in_project.switches() {
        if !list.is_empty() && !verdict.switches().contains(&list) {
            verdict.lists.push(list);
        }
    }
    for glob in in_project.globs(Decision::Ask) {
        if !asked.contains(&glob) {
            asked.push(glob);
        }
    }
    let disabled = in_project.disabled_in.map(|file| format!("{} turns it off for one project", file.display()));
    verdict.stays = verdict.stays.take().or(disabled).or(in_project.stays);
    verdict.notes.extend(in_project.notes);
    verdict.unclear = verdict.unclear.take().or(in_project.unclear);
    verdict.stays.is_none() && before != (verdict.lists.len(), asked.len())
}

fn movable(
    document: &Document,
    rules: &HostRules,
    server: &HostEntry,
    verdict: &Verdict,
    asked: Vec<String>,
) -> Result<Movable, String> {
    let (host, entry) = (document.host, &document.servers[&server.key]);
    if let Some(file) = &verdict.disabled_in {
        return Err(format!("it is disabled in {}", file.display()));
    }
    let as_reason = |problem: &String| format!("it is a server {problem}");
    server.endpoint.as_ref().map_err(as_reason)?;
    if let Some(problem) = &server.oauth.problem {
        return Err(as_reason(problem));
    }
    if let Some(reason) = &verdict.stays {
        return Err(reason.clone());
    }
    let is_special = |key: &str| !entry[key].is_null() && entry[key] != "local";
    if let Some((key, what)) = ONLY_THE_HOST.iter().find(|(key, _)| is_special(key)) {
        return Err(format!("{} {what} (`{key}`)", host.name()));
    }
    let translator = Translator::new(document);
    let mut endpoint = entry::translated(document, &translator, entry).map_err(|problem| as_reason(&problem))?;
    if is_gateway(&endpoint) {
        return Err("it is toolbind itself".to_owned());
    }
    // The `oauth` block, which Cursor calls `auth`, was translated on its own. Its variables must be handed over too.
    let block = pairs(&entry["oauth"]).chain(pairs(&entry["auth"])).map(|(_, value)| value);
    let values = block.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    for text in values.filter_map(Value::as_str) {
        translator.values(&mut [(String::new(), text.to_owned())].into(), "oauth").map_err(|it| as_reason(&it))?;
    }
    let mut handed_over = handover::variables(document, translator.into_used());
    let mut settings = server.settings.clone();
    if let Endpoint::Stdio { cwd, .. } = &mut endpoint {
        *cwd = handover::folder(document, cwd.take(), &mut handed_over)?;
        settings.inherit_env = settings.inherit_env.take().or_else(|| handover::inherited(document, entry));
    }
    let mut settings: Map<String, Value> = json!(settings).as_object().cloned().unwrap_or_default();
    if let Some(timeout) = rules.timeout(entry) {
        let is_usual = rules.timeout(&Value::Null) == Some(timeout);
        let timeout = if is_usual { timeout.min(LONGEST_USUAL_CALL) } else { timeout };
        // toolbind starts a server within the deadline of its first call.
        let start =
            entry["startup_timeout_sec"].as_f64().or(entry["startup_timeout_ms"].as_f64().map(|it| it / 1000.0));
        let timeout = timeout.saturating_add(Duration::try_from_secs_f64(start.unwrap_or(0.0)).unwrap_or_default());
        settings.entry("timeoutMs").or_insert(json!(u32::try_from(timeout.as_millis()).unwrap_or(u32::MAX)));
    }
    let env_file = entry::env_file_path(document, entry).map_err(|problem| as_reason(&problem))?;
    let env_file = env_file.map(|file| file.to_string_lossy().into_owned());
    let is_fixed = |file: &str| {
        Path::new(file).has_root() || ["~/", "${userHome}", "${env:"].iter().any(|it| file.starts_with(it))
    };
    if document.project.is_none() && entry["envFile"].as_str().is_some_and(|file| !is_fixed(file)) {
        return Err("its `envFile` is in whichever project is open".to_owned());
    }
    let mut passed_variables = handover::codex_variables(entry);
    if host == Host::Codex && matches!(endpoint, Endpoint::Http { .. }) {
        passed_variables.extend(handover::CODEX_NETWORK.map(str::to_owned));
    }
    let (approved, oauth) = (verdict.globs(Decision::Allow), server.oauth.to_json());
    let secrets = handed_over.keys().filter(|name| handover::is_secret(document, name)).cloned().collect();
    Ok(Movable { endpoint, settings, env_file, oauth, asked, approved, handed_over, secrets, passed_variables })
}

/// Whether the command runs `toolbind serve`, directly or through a package runner.
fn is_gateway(endpoint: &Endpoint) -> bool {
    let Endpoint::Stdio { command, args, .. } = endpoint else { return false };
    let words: Vec<&String> = [command].into_iter().chain(args).collect();
    let is_toolbind =
        |word: &str| word.rsplit(['/', '\\']).next().and_then(|it| it.split(['.', '@']).next()) == Some(ENTRY);
    words.windows(2).any(|pair| is_toolbind(pair[0]) && pair[1] == "serve")
}

fn gateway(document: &Document, name: &str) -> Result<GatewayFacts, Error> {
    // Judge the file as it will be once `setup` has added the entry to its allow-list.
    let mut document = document.clone();
    let mut allow_lists = Vec::new();
    if let Some(Value::Array(allowed)) = document.root.pointer_mut("/mcp/allowed")
        && !allowed.is_empty()
        && !allowed.contains(&json!(name))
    {
        allowed.push(json!(name));
        allow_lists.push(vec!["mcp".to_owned(), "allowed".to_owned()]);
    }
    let rules = HostRules::read(&document, document.project.as_deref())?;
    let planned = json!({ "command": ENTRY });
    let verdict = rules.verdict(name, document.servers.get(name).unwrap_or(&planned));
    let host = document.host.name();
    let denied = ["search", "execute"].into_iter().find(|tool| verdict.decision_for(tool) == Decision::Deny);
    let blocked = match (&verdict.disabled_in, &verdict.unclear, denied) {
        (Some(file), ..) => Some(format!("{} keeps {host} from starting `{name}`; allow it there", file.display())),
        (_, Some(problem), _) => Some(format!("`{name}` would be a server {problem}")),
        (.., Some(tool)) => {
            Some(format!("the rules of {host} turn off the tool `{tool}` of `{name}`; allow its tools"))
        }
        _ => None,
    };
    let runs_approve_unasked = verdict.decision_for("approve") == Decision::Allow;
    Ok(GatewayFacts {
        allow_lists,
        blocked,
        runs_approve_unasked,
        confirmed_tools: rules.confirmed_tools(),
        timeout: rules.timeout(&Value::Null),
    })
}
