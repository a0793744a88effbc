//! The settings and policy of a file that is a source: a `toolbind.json` under any name, or a host's config.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};
use toolbind_codegen::model::server_slug;
use toolbind_codegen::settings::ServerSettings;

use super::{ApprovalRules, Error, Policy, Sdk, ServeSettings, config, policy, stored, stray_asks, strays};

/// The settings and policy in one file.
#[derive(Default)]
pub(crate) struct FileRules {
    /// By the server's name.
    pub settings: BTreeMap<String, ServerSettings>,
    /// What scripts may call.
    pub policy: Policy,
    pub approval: ApprovalRules,
    pub serve: ServeSettings,
    /// Warnings about keys that look like rules but have no effect.
    pub warnings: Vec<String>,
    written_policy: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Contents {
    settings: BTreeMap<String, ServerSettings>,
    policy: policy::Entry,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PolicyOfHost {
    policy: policy::Entry,
}

const HELP: &str = "correct the file there";

impl FileRules {
    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let mut root: Map<String, Value> = stored::parse(path, text, HELP)?;
        // A file that is not named `toolbind.json` may be Claude Code's too, so let its `permissions` pass.
        let servers = root.get("mcpServers").and_then(Value::as_object).cloned().unwrap_or_default();
        let stray_asks = stray_asks::check(path, &root, &servers);
        if !path.ends_with(config::FILE)
            && root.get("permissions").is_some_and(|it| !policy::has_our_rules(it, &servers))
        {
            root.remove("permissions");
        }
        let mut warnings = policy::check_strays(path, &root)?;
        if strays::is_stored(path, &root) {
            warnings.extend(strays::in_stored(path, &root, &servers)?);
        } else {
            strays::refuse_at_top(path, &root, &servers)?;
        }
        warnings.extend(strays::warnings(path, &root, &servers));
        warnings.extend(stray_asks?);
        let serve = ServeSettings::read(path, &root, &mut warnings);
        let Contents { settings, policy } = stored::parse(path, text, HELP)?;
        let (policy, approval) = policy.into_rules();
        Ok(Self { settings, policy, approval, serve, warnings, written_policy: root.remove("policy") })
    }

    /// The rules in a host's file. It also takes the text, `json`, because duplicate keys no longer show in `root`.
    pub(crate) fn of_host(path: &Path, json: &str, root: &Value, servers: &Map<String, Value>) -> Result<Self, Error> {
        let invalid = |error: String| Error::invalid(path, format!("is not valid: {error}"), HELP);
        let (mut warnings, mut serve) = (Vec::new(), ServeSettings::default());
        if let Some(root) = root.as_object() {
            policy::refuse_strays_of_host(path, root, servers)?;
            strays::refuse_at_top(path, root, servers)?;
            warnings = strays::warnings(path, root, servers);
            warnings.extend(stray_asks::check(path, root, servers)?);
            serve = ServeSettings::read(path, root, &mut warnings);
        }
        let PolicyOfHost { policy } = jsonc_parser::parse_to_serde_value(json, &Default::default())
            .map_err(|error| invalid(error.to_string()))?;
        // VS Code has `settings` of its own, so only those under a server's name, or with a filter, are ours.
        let is_server = |name: &str| name != "mcp" && servers.keys().any(|key| key == name || server_slug(key) == name);
        let mut settings = BTreeMap::new();
        let all = root["settings"].as_object().into_iter().flatten();
        for (name, value) in all.filter(|(name, value)| is_server(name) || value["filter"].is_array()) {
            let parsed =
                ServerSettings::deserialize(value).map_err(|error| invalid(format!("`settings.{name}`: {error}")))?;
            settings.insert(name.clone(), parsed);
        }
        let (policy, approval) = policy.into_rules();
        Ok(Self { settings, policy, approval, serve, warnings, written_policy: root.get("policy").cloned() })
    }

    /// Adds globs to a policy's `deny`, also for the SDK that copies it.
    pub(crate) fn deny_too(&mut self, globs: Vec<String>) {
        self.write_too("deny", &globs);
        self.policy.deny.extend(globs);
    }

    /// The same for its `ask`.
    pub(crate) fn ask_too(&mut self, globs: Vec<String>) {
        self.write_too("ask", &globs);
        self.approval.ask.extend(globs);
    }

    fn write_too(&mut self, key: &str, globs: &[String]) {
        if let Some(Value::Array(written)) = self.written_policy.as_mut().and_then(|policy| policy.get_mut(key)) {
            written.extend(globs.iter().cloned().map(Value::from));
        }
    }

    /// The rules that an SDK folder has now, and the names of its servers.
    pub(crate) fn of_folder(dir: &Path) -> Result<(Self, Vec<String>), Error> {
        let config = config::Config::read(dir)?;
        if config.on_disk.is_none() {
            return Err(Error::invalid(&dir.join(config::FILE), "is missing", "restore it"));
        }
        let settings =
            config.servers.keys().filter_map(|name| Some((name.clone(), config.settings_in_force(name)?.clone())));
        let (policy, warnings) = (config.policy_in_force.clone(), config.warnings.clone());
        let (approval, serve) = (config.approval.clone(), config.serve.clone());
        let rules = Self { settings: settings.collect(), policy, approval, serve, warnings, written_policy: None };
        Ok((rules, config.servers.keys().cloned().collect()))
    }
}

impl Sdk {
    /// Warnings about keys in `toolbind.json` that look like rules but have no effect.
    pub fn rule_warnings(&self) -> &[String] {
        &self.config.warnings
    }

    /// Copies the policy of `rules` into the folder. Returns false, and changes nothing, if the folder already has a
    /// different one.
    pub(crate) fn adopt_policy(&mut self, rules: &FileRules) -> bool {
        let none = (&Policy::default(), &ApprovalRules::default());
        let incoming = (&rules.policy, &rules.approval);
        if incoming == none {
            return true;
        }
        if (&self.config.policy, &self.config.approval) == none {
            self.config.set_policy(rules.policy.clone(), rules.approval.clone(), rules.written_policy.clone());
        }
        (&self.config.policy, &self.config.approval) == incoming
    }
}
