//! Where a server is: as generated, as the environment says, or as the program says.

mod echoes;
mod environment;
mod inherited;
mod recognise;
mod redactor;
mod scrub;
mod secrets;
mod shown;
mod variables;

use std::{ffi::OsString, fmt, net::IpAddr, path::PathBuf, sync::Arc};

pub(crate) use environment::{Environment, HeldVariables};
pub(crate) use inherited::InheritEnv;
pub use inherited::NETWORK_VARIABLES;
pub(crate) use recognise::names::{is_plain_header, names_a_secret};
pub use redactor::Redactor;
#[cfg(feature = "http")]
use reqwest::Url;
pub(crate) use secrets::Secrets;
pub(crate) use shown::shown_url;

use crate::{Error, ErrorKind, auth::TokenSource, manifest::StoredEndpoint};

/// A URL to connect to, or a command to start. Its strings are taken as they are, with no `${VAR}` expansion.
#[derive(Clone)]
pub struct Endpoint(pub(crate) Place);

#[derive(Clone)]
pub(crate) enum Place {
    Http(HttpEndpoint),
    Stdio(StdioEndpoint),
}

#[derive(Clone, Default)]
pub(crate) struct HttpEndpoint {
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub tokens: TokenSource,
    /// Each token is recorded here before it is sent, so that errors can hide it.
    pub secrets: Arc<Secrets>,
    /// Some of `headers` are a tenant's.
    pub is_for_tenant: bool,
    #[cfg(feature = "http")]
    pub pool: crate::transport::Pool,
}

impl HttpEndpoint {
    /// The `User-Agent` that the user set, which is the only header that the authorisation server gets too.
    pub fn user_agent(&self) -> Option<&str> {
        self.headers.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("user-agent")).map(|(_, value)| value.trim())
    }

    #[cfg(feature = "http")]
    pub fn parsed_url(&self) -> Result<Url, Error> {
        Url::parse(&self.url).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            Error::new(ErrorKind::Unreachable, "the URL is not a valid http or https URL")
                .with_help("write it like http://127.0.0.1:8000/mcp")
        })
    }

    /// Takes the user and password out of the URL, where they would win over an `Authorization` header.
    #[cfg(feature = "http")]
    fn drop_login(&mut self) {
        if let Ok(mut url) = self.parsed_url()
            && url.set_username("").and(url.set_password(None)).is_ok()
        {
            self.url = url.into();
        }
    }
}

#[cfg(feature = "http")]
pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

#[derive(Clone, Default)]
pub(crate) struct StdioEndpoint {
    pub command: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// What it gets of this program's environment.
    pub inherited: Vec<(OsString, OsString)>,
    pub cwd: Option<PathBuf>,
}

impl Endpoint {
    /// A Streamable HTTP server. [`Builder::header`](crate::Builder::header) adds headers.
    pub fn http(url: impl Into<String>) -> Self {
        Self(Place::Http(HttpEndpoint { url: url.into(), ..HttpEndpoint::default() }))
    }

    /// A server to start, and to speak to over its standard input and output.
    pub fn stdio(command: impl Into<String>, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let args = args.into_iter().map(Into::into).collect();
        Self(Place::Stdio(StdioEndpoint { command: command.into(), args, ..StdioEndpoint::default() }))
    }

    /// Gives a stdio server a variable. It inherits only a few, such as `PATH`, `HOME` and `HTTPS_PROXY`.
    #[must_use]
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        if let Place::Stdio(stdio) = &mut self.0 {
            stdio.env.push((name.into(), value.into()));
        }
        self
    }

    /// Sets a stdio server's working folder.
    #[must_use]
    pub fn cwd(mut self, folder: impl Into<PathBuf>) -> Self {
        if let Place::Stdio(stdio) = &mut self.0 {
            stdio.cwd = Some(folder.into());
        }
        self
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Endpoint").field(&self.0.shown().1).finish()
    }
}

impl Place {
    /// A label (`url` or `command`) and the endpoint with its secrets hidden, for an error's details.
    pub fn shown(&self) -> (&'static str, String) {
        match self {
            Self::Http(http) => ("url", shown_url(&http.url)),
            Self::Stdio(stdio) => ("command", shown::shown_command(&stdio.command, &stdio.args)),
        }
    }
}

pub(crate) fn not_over_http() -> Error {
    Error::new(ErrorKind::InvalidArguments, "the call has headers, but the server is not reached over HTTP")
        .with_help("a stdio server takes its credentials from its environment, so build a client for each tenant")
}

fn is_among(headers: &[(String, String)], name: &str) -> bool {
    headers.iter().any(|(other, _)| other.eq_ignore_ascii_case(name))
}

fn url_variable(server: &str) -> String {
    format!("{}_MCP_URL", server.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

/// What a program set on its builder.
#[derive(Default)]
pub(crate) struct Overrides {
    pub endpoint: Option<Endpoint>,
    pub url: Option<String>,
    pub headers: Vec<(String, String)>,
    pub sdk_dir: Option<PathBuf>,
    pub tokens: TokenSource,
    #[cfg(feature = "http")]
    pub pool: crate::transport::Pool,
}

impl Overrides {
    pub fn over(self, stored: Option<StoredEndpoint>) -> Address {
        Address {
            overrides: self,
            stored: stored.unwrap_or_default(),
            inherit_env: InheritEnv::default(),
            environment: Environment::default(),
        }
    }
}

/// An endpoint whose variables are expanded each time that a connection is made.
pub(crate) struct Address {
    overrides: Overrides,
    stored: StoredEndpoint,
    inherit_env: InheritEnv,
    pub environment: Environment,
}

impl Address {
    pub fn inheriting(self, inherit_env: InheritEnv) -> Self {
        Self { inherit_env, ..self }
    }

    /// Whether [`resolve`](Self::resolve) would give a command.
    pub fn is_command(&self, server: &str) -> bool {
        match &self.overrides.endpoint {
            Some(endpoint) => matches!(endpoint.0, Place::Stdio(_)),
            None => self.stored.command.is_some() && self.stored.url.is_none() && self.other_url(server).is_none(),
        }
    }

    pub fn has_header(&self, name: &str) -> bool {
        is_among(&self.overrides.headers, name) || self.stored.headers.iter().any(|it| it.0.eq_ignore_ascii_case(name))
    }

    /// The URL that the program or the environment puts in place of the generated endpoint.
    fn other_url(&self, server: &str) -> Option<String> {
        self.overrides.url.clone().or_else(|| self.environment.get(&url_variable(server)).filter(|url| !url.is_empty()))
    }

    /// Reads the environment, and notes in `secrets` each value that errors must not show.
    pub fn resolve(&self, server: &str, secrets: &Arc<Secrets>) -> Result<Place, Error> {
        self.resolve_for(server, &[], secrets)
    }

    /// Like [`resolve`](Self::resolve), where a `tenant`'s headers replace those of the same names. They are not noted
    /// in `secrets`, which would grow with every tenant.
    pub fn resolve_for(
        &self,
        server: &str,
        tenant: &[(String, String)],
        secrets: &Arc<Secrets>,
    ) -> Result<Place, Error> {
        let url_variable = url_variable(server);
        let mut place = match (&self.overrides.endpoint, self.other_url(server), &self.stored.url, &self.stored.command)
        {
            (Some(endpoint), ..) => endpoint.0.clone(),
            (None, Some(url), ..) => self.http(url, tenant, secrets)?,
            (None, None, Some(url), _) => self.http(self.expand(url, "url", secrets)?, tenant, secrets)?,
            (None, None, None, Some(command)) => self.stdio(command, secrets)?,
            (None, None, None, None) => {
                return Err(Error::new(
                    ErrorKind::Unreachable,
                    "no endpoint is known: the bindings came from a saved catalog, or leave it out",
                )
                .with_help(format!("set {url_variable}, or give the server a `url` or a `command` in toolbind.json")));
            }
        };
        match &mut place {
            Place::Http(http) => {
                http.headers.extend(self.overrides.headers.iter().cloned());
                http.tokens = self.overrides.tokens.clone();
                http.secrets = secrets.clone();
                #[cfg(feature = "http")]
                http.pool.clone_from(&self.overrides.pool);
                inherited::note_network_variables(secrets);
            }
            Place::Stdio(_) if !tenant.is_empty() => return Err(not_over_http()),
            Place::Stdio(stdio) => stdio.inherited = self.inherit_env.select(&stdio.env, &self.environment, secrets),
        }
        secrets.note_all_in(&place);
        if let Place::Http(http) = &mut place {
            http.headers.retain(|(name, _)| !is_among(tenant, name));
            http.headers.extend_from_slice(tenant);
            http.is_for_tenant = !tenant.is_empty();
            #[cfg(feature = "http")]
            if is_among(tenant, "authorization") {
                http.drop_login();
            }
        }
        Ok(place)
    }

    fn http(&self, url: String, tenant: &[(String, String)], secrets: &Secrets) -> Result<Place, Error> {
        let has_provider = matches!(self.overrides.tokens, TokenSource::Provider(_));
        let replaced = |name: &str| {
            (has_provider && name.eq_ignore_ascii_case("authorization"))
                || is_among(&self.overrides.headers, name)
                || is_among(tenant, name)
        };
        let headers = self.stored.headers.iter().filter(|(name, _)| !replaced(name));
        Ok(Place::Http(HttpEndpoint {
            url,
            headers: self.expand_values(headers, "headers", secrets)?,
            ..HttpEndpoint::default()
        }))
    }

    fn stdio(&self, command: &str, secrets: &Secrets) -> Result<Place, Error> {
        let cwd =
            self.stored.cwd.as_ref().map(|cwd| self.expand(&cwd.to_string_lossy(), "cwd", secrets)).transpose()?;
        let cwd = cwd.map(PathBuf::from).and_then(|cwd| match &self.overrides.sdk_dir {
            Some(sdk) if sdk.is_dir() => Some(sdk.join(cwd)),
            // The SDK folder is gone, as in a deployed program, so a `cwd` relative to it can't be used.
            Some(_) if cwd.is_relative() => None,
            _ => Some(cwd),
        });
        Ok(Place::Stdio(StdioEndpoint {
            command: self.expand(command, "command", secrets)?,
            args: self.stored.args.iter().map(|arg| self.expand(arg, "args", secrets)).collect::<Result<_, _>>()?,
            env: self.expand_values(self.stored.env.iter(), "env", secrets)?,
            inherited: Vec::new(),
            cwd,
        }))
    }

    fn expand(&self, text: &str, field: &str, secrets: &Secrets) -> Result<String, Error> {
        variables::expand(text, field, &self.environment, secrets)
    }

    fn expand_values<'a>(
        &self,
        entries: impl Iterator<Item = (&'a String, &'a String)>,
        field: &str,
        secrets: &Secrets,
    ) -> Result<Vec<(String, String)>, Error> {
        entries
            .filter_map(|(name, value)| Some((name, variables::if_present(value, &self.environment)?)))
            .map(|(name, value)| Ok((name.clone(), self.expand(&value, &format!("{field}.{name}"), secrets)?)))
            .collect()
    }
}
