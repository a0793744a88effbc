//! Which of this program's environment variables a stdio server gets. `inherited.ts` of the Node runtime has the same
//! rules.

use std::{collections::BTreeSet, ffi::OsString, sync::Mutex};

use serde::Deserialize;

use super::{Endpoint, Environment, Secrets, variables};
use crate::lock;

/// What any program needs in order to run. Other variables may hold this program's secrets.
const BASIC: &str = if cfg!(windows) {
    "APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROCESSOR_ARCHITECTURE PROGRAMFILES SYSTEMDRIVE \
     SYSTEMROOT TEMP USERNAME USERPROFILE WINDIR"
} else {
    "HOME LANG LOGNAME PATH SHELL TERM TMPDIR USER"
};

/// The variables that tell a program which proxy to use and which certificates to trust. They count in either case.
pub const NETWORK_VARIABLES: &[&str] = &[
    "ALL_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "NODE_USE_ENV_PROXY",
    "NPM_CONFIG_HTTPS_PROXY",
    "NPM_CONFIG_NOPROXY",
    "NPM_CONFIG_PROXY",
    "AWS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "DENO_CERT",
    "DENO_TLS_CA_STORE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "NODE_USE_SYSTEM_CA",
    "NPM_CONFIG_CAFILE",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "UV_NATIVE_TLS",
];

static WITHHELD: Mutex<Withheld> = Mutex::new(Withheld { names: BTreeSet::new(), values: BTreeSet::new() });

/// This program's own secrets, which `inheritEnv` does not pass on.
struct Withheld {
    names: BTreeSet<String>,
    values: BTreeSet<String>,
}

impl Endpoint {
    /// Keeps a setting of this program from the servers that have `inheritEnv`: the variables that `setting` refers
    /// to, and any that holds its value. For the gateway; not a stable interface.
    #[doc(hidden)]
    pub fn withhold(setting: &str) {
        let mut withheld = lock(&WITHHELD);
        withheld.names.extend(variables::names_in(setting).map(str::to_owned));
        let value = Self::expand_variables(setting, "").unwrap_or_default();
        if !value.trim().is_empty() {
            withheld.values.insert(value.trim().to_owned());
        }
    }
}

/// The setting `inheritEnv`.
#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum InheritEnv {
    All(bool),
    Named(Vec<String>),
}

impl Default for InheritEnv {
    fn default() -> Self {
        Self::All(false)
    }
}

impl InheritEnv {
    /// The variables that a server inherits, apart from those that its `own` replace. Their secrets are noted.
    pub(super) fn select(
        &self,
        own: &[(String, String)],
        environment: &Environment,
        secrets: &Secrets,
    ) -> Vec<(OsString, OsString)> {
        let mut inherited = Vec::new();
        for (raw_name, raw_value) in std::env::vars_os() {
            let (name, value) = (raw_name.to_string_lossy(), raw_value.to_string_lossy());
            if own.iter().any(|(own, _)| same_variable(own, &name)) {
                continue;
            }
            let is_named = matches!(self, Self::Named(names) if names.iter().any(|it| same_variable(it, &name)));
            if BASIC.split(' ').any(|basic| same_variable(basic, &name)) {
                inherited.push((raw_name, raw_value));
            } else if is_network(&name) || (matches!(self, Self::All(true)) && !is_withheld(&name, &value)) {
                secrets.note_inherited(&name, &value);
                inherited.push((raw_name, raw_value));
            } else if is_named && !is_withheld(&name, &value) {
                // As with `${VAR}`, a call that has to reconnect keeps the value that it began with.
                let held = environment.get(&name).map_or(raw_value, OsString::from);
                secrets.note(&name, &held.to_string_lossy(), &format!("${{{name}}}"));
                inherited.push((raw_name, held));
            }
        }
        inherited
    }
}

/// Notes the passwords of proxies, which a proxy's own error page may repeat.
pub(super) fn note_network_variables(secrets: &Secrets) {
    for (name, value) in std::env::vars_os() {
        if let Some(name) = name.to_str().filter(|name| is_network(name)) {
            secrets.note_inherited(name, &value.to_string_lossy());
        }
    }
}

fn is_network(name: &str) -> bool {
    NETWORK_VARIABLES.iter().any(|listed| listed.eq_ignore_ascii_case(name))
}

/// Programs differ in whether they read `HTTPS_PROXY` or `https_proxy` first, so the two count as one variable.
fn same_variable(one: &str, other: &str) -> bool {
    one == other || (one.eq_ignore_ascii_case(other) && (cfg!(windows) || is_network(one)))
}

fn is_withheld(name: &str, value: &str) -> bool {
    let upper_case = name.to_ascii_uppercase();
    let withheld = lock(&WITHHELD);
    (upper_case.starts_with("TOOLBIND_") && upper_case != "TOOLBIND_HOME")
        || withheld.names.iter().any(|secret| same_variable(secret, name))
        || withheld.values.contains(value.trim())
}
