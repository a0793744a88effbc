//! Reads how an entry says to log in: its `oauth` block, in any host's spelling. No text here repeats a value.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::HostConfig;
use super::document::{Dialect, Document};
use super::variables::Translator;
use crate::source::{Origin, ServerEntry};
use crate::{Error, paths};

/// What an `oauth` block sets, with the keys of toolbind's own form. Any string may hold `${VAR}`.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct OAuthSettings {
    /// A client that was registered beforehand.
    pub client_id: Option<String>,
    /// That client's secret.
    pub client_secret: Option<String>,
    /// The URL of a client metadata document.
    pub client_metadata_url: Option<String>,
    /// The scopes to ask for. One string may hold several.
    pub scopes: Vec<String>,
    /// The `audience` to ask for, which some providers need.
    pub audiences: Vec<String>,
    /// Where the browser is sent back to.
    pub redirect_uri: Option<String>,
    /// The port to listen on, if `redirect_uri` names none on this machine.
    pub callback_port: Option<u16>,
    /// The authorisation server's issuer.
    pub issuer: Option<String>,
    /// The authorisation server's metadata document.
    pub auth_server_metadata_url: Option<String>,
    /// Where the user approves.
    pub authorization_url: Option<String>,
    /// Where tokens are given out.
    pub token_url: Option<String>,
    /// Where clients register.
    pub registration_url: Option<String>,
    /// What the authorisation server calls the MCP server (RFC 8707).
    pub resource: Option<String>,
}

/// An entry's `oauth` block. A fault in it stops only a login, since calls do not need it.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct OAuthBlock {
    /// What could be read.
    pub settings: OAuthSettings,
    /// Whether the entry says `"oauth": false`.
    pub is_off: bool,
    /// The keys that toolbind can't use, such as `oauth.tokenParamName`.
    pub unused: Vec<String>,
    /// Why toolbind can't log in as the entry says. It completes "has a server `name` ...".
    pub problem: Option<String>,
}

impl OAuthBlock {
    /// The block of a server from a config file or an SDK folder. Any other server has an empty one.
    pub fn of(entry: &ServerEntry) -> Result<Self, Error> {
        let among = |config: &HostConfig| {
            let server = config.servers.iter().find(|server| server.name == entry.name);
            server.map(|server| server.oauth.clone()).unwrap_or_default()
        };
        Ok(match &entry.origin {
            Origin::Config(config) => among(config),
            Origin::Sdk(sdk) => {
                let file = sdk.dir().join("toolbind.json");
                let root = super::syntax::parse(&file, &super::syntax::read(&file)?)?;
                let written = root["mcpServers"][&entry.name].clone();
                read(&Document::new(&file, root)?, &written)
            }
            _ => Self::default(),
        })
    }

    /// The file that `toolbind login` must be given for this server, if its entry there says how to log in.
    pub fn file_of(entry: &ServerEntry) -> Option<PathBuf> {
        let file = match &entry.origin {
            Origin::Config(config) => config.file.clone(),
            Origin::Sdk(sdk) => sdk.dir().join("toolbind.json"),
            _ => return None,
        };
        let is_http = matches!(entry.endpoint, Some(crate::Endpoint::Http { .. }));
        let has_block = is_http && Self::of(entry).ok()?.to_json().is_some_and(|block| block.is_object());
        has_block.then(|| paths::resolve(&file).unwrap_or(file))
    }

    /// The value of `oauth` for an entry in toolbind's own form, if there is anything to say. It may hold a secret.
    pub fn to_json(&self) -> Option<Value> {
        if self.is_off {
            return Some(false.into());
        }
        let mut block = json!(self.settings);
        let keys = block.as_object_mut()?;
        keys.retain(|_, value| !value.is_null() && *value != json!([]));
        (!keys.is_empty()).then_some(block)
    }

    /// A warning for each key that has no effect.
    pub fn warnings(&self, server: &str) -> Vec<String> {
        self.unused.iter().map(|key| format!("server `{server}` has a key `{key}` that toolbind can't use")).collect()
    }
}

pub(super) fn read(document: &Document, entry: &Value) -> OAuthBlock {
    let mut block = OAuthBlock { is_off: entry["oauth"] == false, ..OAuthBlock::default() };
    block.problem = hosts_own_login(document.dialect, entry);
    if !matches!(entry["oauth"], Value::Null | Value::Bool(_) | Value::Object(_)) {
        block.problem = Some("whose `oauth` is neither an object nor false".to_owned());
    }
    // Cursor calls the block `auth`. Other programs use that key for other things.
    let is_cursor = entry["auth"].get("CLIENT_ID").is_some();
    let blocks = ["oauth"].into_iter().chain(is_cursor.then_some("auth"));
    let mut written: Vec<(String, &str, &Value)> = blocks
        .flat_map(|name| {
            let pairs = entry[name].as_object().into_iter().flatten();
            pairs.map(move |(key, value)| (format!("{name}.{key}"), key.as_str(), value))
        })
        .collect();
    if document.dialect == Dialect::Codex {
        written.push(("scopes".to_owned(), "scopes", &entry["scopes"]));
        written.push(("oauth_resource".to_owned(), "resource", &entry["oauth_resource"]));
    }
    for (field, key, value) in written.into_iter().filter(|(_, _, value)| !value.is_null()) {
        match set(&mut block.settings, key, Written { document, field: &field, value }) {
            Ok(true) => {}
            Ok(false) => block.unused.push(field),
            Err(problem) => block.problem = Some(problem),
        }
    }
    add_hosts_redirect(&mut block.settings, document, is_cursor);
    block
}

/// Notices an entry whose tokens come from the host's own account, and not from a login at the server's provider.
fn hosts_own_login(dialect: Dialect, entry: &Value) -> Option<String> {
    let is_other_than = |value: &Value, usual: &str| value.as_str().is_some_and(|kind| kind != usual);
    let is_on = |value: &Value| !value.is_null() && *value != false;
    let keys = [
        ("authProviderType", is_other_than(&entry["authProviderType"], "dynamic_discovery")),
        ("auth", dialect == Dialect::Codex && is_other_than(&entry["auth"], "oauth")),
        ("oauth.xaa", is_on(&entry["oauth"]["xaa"])),
        ("oauth.enterpriseManaged", is_on(&entry["oauth"]["enterpriseManaged"])),
    ];
    let (key, _) = keys.into_iter().find(|(_, is_set)| *is_set)?;
    Some(format!("whose `{key}` asks for a login that only its host has"))
}

/// Sets what `key` stands for, whatever its case and separators. False if toolbind has no use for it.
fn set(settings: &mut OAuthSettings, key: &str, written: Written<'_>) -> Result<bool, String> {
    match key.to_ascii_lowercase().replace('_', "").as_str() {
        "clientid" => settings.client_id = written.text()?,
        "clientsecret" => settings.client_secret = written.text()?,
        "clientmetadataurl" => settings.client_metadata_url = written.text()?,
        "scope" | "scopes" => settings.scopes = written.list()?,
        "audiences" => settings.audiences = written.list()?,
        "redirecturi" | "callbackurl" => settings.redirect_uri = written.text()?,
        "callbackport" => settings.callback_port = Some(written.port()?),
        "issuer" => settings.issuer = written.text()?,
        "authservermetadataurl" => settings.auth_server_metadata_url = written.text()?,
        "authorizationurl" => settings.authorization_url = written.text()?,
        "tokenurl" => settings.token_url = written.text()?,
        "registrationurl" => settings.registration_url = written.text()?,
        "resource" => settings.resource = written.text()?,
        // Gemini's switch says whether to log in before the first 401. toolbind never logs in by itself.
        "enabled" => {}
        _ => return Ok(false),
    }
    Ok(true)
}

/// A client that was registered for a host has that host's redirect, which the entry leaves unsaid.
fn add_hosts_redirect(settings: &mut OAuthSettings, document: &Document, is_cursor: bool) {
    if settings.redirect_uri.is_some() || (settings.client_id.is_none() && settings.callback_port.is_none()) {
        return;
    }
    let (uri, port) = match document.dialect {
        _ if is_cursor => ("http://localhost/callback", Some(8787)),
        Dialect::Gemini => ("http://localhost/oauth/callback", None),
        Dialect::Opencode => ("http://127.0.0.1/mcp/oauth/callback", Some(19876)),
        Dialect::VsCode => ("http://127.0.0.1/", Some(33418)),
        Dialect::Codex => (
            document.root["mcp_oauth_callback_url"].as_str().unwrap_or("http://127.0.0.1/callback"),
            port_of(&document.root["mcp_oauth_callback_port"]),
        ),
        Dialect::Zed => ("http://127.0.0.1/callback", None),
        _ => ("http://localhost/callback", None),
    };
    settings.redirect_uri = Some(uri.to_owned());
    settings.callback_port = settings.callback_port.or(port);
}

fn port_of(value: &Value) -> Option<u16> {
    let number = value.as_u64().or_else(|| value.as_str()?.parse().ok())?;
    u16::try_from(number).ok().filter(|port| *port != 0)
}

/// One value of a block. Errors complete "has a server `name` ...".
struct Written<'a> {
    document: &'a Document,
    field: &'a str,
    value: &'a Value,
}

impl Written<'_> {
    /// An empty string sets nothing.
    fn text(&self) -> Result<Option<String>, String> {
        let text = self.value.as_str().ok_or_else(|| format!("whose `{}` is not a string", self.field))?;
        // Read it as a header's value is read, since it too may come from a file or from a lone `$VAR`.
        let (block, key) = self.field.split_once('.').unwrap_or(("entry", self.field));
        let mut values = IndexMap::from([(key.to_owned(), text.trim().to_owned())]);
        Translator::new(self.document).values(&mut values, block)?;
        Ok(values.into_values().find(|text| !text.is_empty()))
    }

    fn list(&self) -> Result<Vec<String>, String> {
        let items = self.value.as_array().map_or(std::slice::from_ref(self.value), Vec::as_slice);
        if !items.iter().all(Value::is_string) {
            return Err(format!("whose `{}` is neither a string nor a list of strings", self.field));
        }
        items.iter().filter_map(|value| Written { value, ..*self }.text().transpose()).collect()
    }

    fn port(&self) -> Result<u16, String> {
        port_of(self.value).ok_or_else(|| format!("whose `{}` is not a port from 1 to 65535", self.field))
    }
}
