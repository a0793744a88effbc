//! Configures a client, overriding what was generated.

use std::{
    fmt,
    marker::PhantomData,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{FutureExt, TryFutureExt};
use rmcp::{RoleClient, model::Implementation, transport::IntoTransport};

#[cfg(feature = "oauth")]
use crate::auth::{self, Login, LoginOptions};
use crate::{
    Answer, Elicitation, Endpoint, Error, QuestionKinds, Roots, Server,
    auth::TokenSource,
    connection::{Dial, Link, LinkSettings, OpenTransport},
    elicitation::OnElicit,
    endpoint::{Address, Overrides},
    layer::{Layer, Layers},
    lock,
    manifest::Manifest,
    tenant::{SessionLimits, Tenant},
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// Builds a generated client `C`, or a bare [`Server`]. What is set here wins over what was generated.
#[must_use]
pub struct Builder<C> {
    manifest: Result<Manifest, Error>,
    overrides: Overrides,
    transport: Option<OpenTransport>,
    timeout: Option<Duration>,
    max_tries: Option<u32>,
    reconnect: Option<bool>,
    on_elicit: Option<OnElicit>,
    offered: Option<QuestionKinds>,
    roots: Option<Roots>,
    client_info: Implementation,
    sessions: SessionLimits,
    layers: Layers,
    client: PhantomData<fn() -> C>,
}

impl<C: From<Server>> Builder<C> {
    /// Starts from the generator's JSON description of a server.
    pub fn new(manifest: &str) -> Self {
        Self {
            manifest: Manifest::parse(manifest),
            overrides: Overrides::default(),
            transport: None,
            timeout: None,
            max_tries: None,
            reconnect: None,
            on_elicit: None,
            offered: None,
            roots: None,
            client_info: Implementation::new("toolbind", env!("CARGO_PKG_VERSION")),
            sessions: SessionLimits::default(),
            layers: Layers::new(),
            client: PhantomData,
        }
    }

    /// The folder that a generated relative `cwd` starts from. It is ignored if it does not exist.
    pub fn sdk_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.overrides.sdk_dir = Some(folder.into());
        self
    }

    /// Replaces the generated endpoint, with its headers or environment.
    pub fn endpoint(mut self, endpoint: Endpoint) -> Self {
        self.overrides.endpoint = Some(endpoint);
        self
    }

    /// Connects to this URL, and keeps the generated headers.
    pub fn url(mut self, url: impl Into<String>) -> Self {
        self.overrides.url = Some(url.into());
        self
    }

    /// Sends this header with every HTTP request, in place of a generated one of that name.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.overrides.headers.push((name.into(), value.into()));
        self
    }

    /// Tells the server this name and version, in place of toolbind's. The `User-Agent` stays, unless it is set as a
    /// [header](Self::header).
    pub fn client_info(mut self, name: impl Into<String>, version: impl Into<String>) -> Self {
        self.client_info = Implementation::new(name.into(), version.into());
        self
    }

    /// Sends all MCP requests through this client, whose settings for proxies, certificates and redirects then apply.
    ///
    /// Turn its redirects off, since reqwest takes a header such as `X-Api-Key` along to another origin. Give it no
    /// cookie store, which all tenants would share.
    #[cfg(feature = "http")]
    pub fn http_client(mut self, client: reqwest::Client) -> Self {
        self.overrides.pool = crate::transport::Pool::of(client);
        self
    }

    /// Keeps at most this many [tenants'](Server::with_header) sessions, by closing those that have been idle longest.
    /// A session is never closed under a call, so there are more while more tenants are calling. The default is 256.
    pub fn max_sessions(mut self, count: usize) -> Self {
        self.sessions.count = count;
        self
    }

    /// Closes a [tenant's](Server::with_header) session after this long without a call. The default is five minutes.
    pub fn idle_session_timeout(mut self, timeout: Duration) -> Self {
        self.sessions.idle = timeout;
        self
    }

    /// Asks `provide` for the bearer token of each HTTP request, in place of stored tokens or a generated header.
    ///
    /// After a 401 it is called again, with the token that was refused. Concurrent calls each ask, so cache your token,
    /// and fetch a new one only if the refused token is the cached one.
    pub fn token_provider<F, E>(self, provide: impl Fn(Option<String>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, E>> + Send + 'static,
        E: fmt::Display,
    {
        self.tokens(TokenSource::Provider(Arc::new(move |refused| {
            provide(refused).map_err(|error| error.to_string()).boxed()
        })))
    }

    /// Does not use the tokens that `toolbind login` stored.
    pub fn no_stored_tokens(self) -> Self {
        if matches!(self.overrides.tokens, TokenSource::Stored) { self.tokens(TokenSource::Off) } else { self }
    }

    pub(crate) fn tokens(mut self, source: TokenSource) -> Self {
        self.overrides.tokens = source;
        self
    }

    /// Speaks over any rmcp transport, such as one half of a `tokio::io::duplex`.
    ///
    /// It serves for one connection; [`transport_with`](Self::transport_with) can reconnect.
    pub fn transport<T, E, A>(mut self, transport: T) -> Self
    where
        T: IntoTransport<RoleClient, E, A>,
        E: std::error::Error + Send + Sync + 'static,
        A: 'static,
    {
        let unused = Mutex::new(Some(transport));
        self.reconnect = Some(false);
        self.transport_with(move || {
            let transport = lock(&unused).take();
            std::future::ready(transport.ok_or("the transport has been used, and can't be opened again"))
        })
    }

    /// Calls `open` for a new rmcp transport each time that a connection is needed.
    pub fn transport_with<F, T, E, A, OpenError>(mut self, open: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<T, OpenError>> + Send + 'static,
        T: IntoTransport<RoleClient, E, A>,
        E: std::error::Error + Send + Sync + 'static,
        A: 'static,
        OpenError: fmt::Display,
    {
        self.transport = Some(crate::connection::open_with(open));
        self
    }

    /// Sets every call's deadline. The default is 60 seconds.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Sets how often a call is tried at most, the first try included, so that 1 turns retries off. The default is five,
    /// and up to ten more while the server answers other calls.
    pub fn max_tries(mut self, tries: u32) -> Self {
        self.max_tries = Some(tries);
        self
    }

    /// With `false`, a lost connection stays lost until [`Server::close`]. Use it for a server that keeps state.
    pub fn reconnect(mut self, reconnect: bool) -> Self {
        self.reconnect = Some(reconnect);
        self
    }

    /// Answers the server's questions. Without a handler, each is declined.
    pub fn on_elicit<F>(mut self, handler: impl Fn(Elicitation) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        self.on_elicit = Some(Box::new(move |params, _| handler(Elicitation::of(params)).boxed()));
        self
    }

    /// Tells the server that exactly these kinds of question can be asked. With none, a server that has another way
    /// to go on takes it. The default is forms, and also links if there is a [handler](Self::on_elicit).
    pub fn offer_questions(mut self, kinds: QuestionKinds) -> Self {
        self.offered = Some(kinds);
        self
    }

    /// Gives these roots to a server that asks which folders to work in, and tells it when they change. Without this,
    /// the client declares none. The sessions of [tenants](Server::with_header) get the same roots.
    pub fn roots(mut self, roots: Roots) -> Self {
        self.roots = Some(roots);
        self
    }

    /// Adds a [layer](crate::layer) to every call of the client, after the layers that were added before.
    pub fn layer(mut self, layer: impl Layer) -> Self {
        self.layers = self.layers.layer(layer);
        self
    }

    /// Makes the client. It connects at its first call.
    pub fn build(self) -> Result<C, Error> {
        let manifest = self.manifest?;
        let address = self.overrides.over(manifest.endpoint).inheriting(manifest.inherit_env.unwrap_or_default());
        let environment = address.environment.clone();
        let dial = match self.transport {
            Some(open) => Dial::Transport(open),
            None => Dial::Endpoint(Box::new(address)),
        };
        let link = Link::new(LinkSettings {
            name: manifest.name,
            dial,
            client: self.client_info,
            protocol_version: manifest.protocol_version,
            timeout: self.timeout.or(manifest.timeout_ms.map(Duration::from_millis)).unwrap_or(DEFAULT_TIMEOUT),
            max_tries: self.max_tries.or(manifest.max_tries),
            reconnect: self.reconnect.or(manifest.reconnect).unwrap_or(true),
            on_elicit: self.on_elicit,
            offered: self.offered,
            roots: self.roots,
        });
        let Manifest { tools, shapes, conventions, error_text, .. } = manifest;
        let tenant = Tenant::new(link, self.sessions);
        Ok(Server::new(tenant, environment, tools, shapes, conventions, error_text, self.layers).into())
    }
}

/// For the command line; not a stable interface.
#[doc(hidden)]
impl Builder<Server> {
    /// Uses the login of the URL, for a server that the user has given no name.
    pub fn unnamed(self) -> Self {
        self.tokens(TokenSource::StoredForUrl)
    }

    /// Like [`on_elicit`](Self::on_elicit), for a handler that logs the question, which is given without credentials.
    pub fn on_unclaimed_question(mut self, handler: impl Fn(Elicitation) -> Answer + Send + Sync + 'static) -> Self {
        self.on_elicit = Some(Box::new(move |params, secrets| {
            std::future::ready(handler(Elicitation::without_credentials(params, secrets))).boxed()
        }));
        self
    }

    /// Finds the server's authorisation server, and starts a login there.
    #[cfg(feature = "oauth")]
    pub async fn login(self, options: LoginOptions) -> Result<Login, Error> {
        let (name, address) = self.into_address()?;
        auth::log_in(&name, &address, options).await
    }

    /// Deletes the server's stored tokens, and asks for them to be revoked. False if there were none.
    ///
    /// A login that one of the `others` uses too is kept for them.
    #[cfg(feature = "oauth")]
    pub async fn logout(self, others: Vec<Self>) -> Result<bool, Error> {
        let (name, address) = self.into_address()?;
        let others: Vec<_> = others.into_iter().filter_map(|other| other.into_address().ok()).collect();
        auth::log_out(&name, &address, &others).await
    }

    pub(crate) fn into_address(self) -> Result<(String, Address), Error> {
        let manifest = self.manifest?;
        Ok((manifest.name, self.overrides.over(manifest.endpoint)))
    }
}

impl<C> fmt::Debug for Builder<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("timeout", &self.timeout)
            .field("reconnect", &self.reconnect)
            .finish_non_exhaustive()
    }
}
