//! OAuth's authorisation-code flow. Opening the browser and receiving its redirect are left to the caller.

use std::{fmt, sync::Arc};

use reqwest::Url;
use serde_json::json;

use super::{
    TokenSource,
    authority::{self, Authority, Source},
    challenge::Challenge,
    client::Client,
    entry, failed,
    grant::{Grant, issuer},
    has_own_header,
    http::Http,
    link::Link,
    resource::{self, Resource},
    slot::LoginSlot,
};
use crate::{
    Endpoint, Error, ErrorKind, Server,
    endpoint::{Address, HttpEndpoint, Place, Secrets},
    lock,
};

const OFFLINE_ACCESS: &str = "offline_access";

/// How to log in. Without `client_id` or `client_metadata_url`, toolbind reuses a client that was given for the last
/// login, or else registers a new one.
#[derive(Default)]
pub struct LoginOptions {
    /// Where the browser is sent back to.
    pub redirect_uri: String,
    /// Scopes to ask for instead of those that the server suggests. The last login's scopes are always included.
    pub scopes: Vec<String>,
    /// A client that was registered beforehand.
    pub client_id: Option<String>,
    /// That client's secret.
    pub client_secret: Option<String>,
    /// The URL of a client metadata document, for a server that takes one.
    pub client_metadata_url: Option<String>,
    /// The authorisation server's issuer. Metadata that names it is accepted wherever it is found, and no other is.
    pub issuer: Option<String>,
    /// The authorisation server's metadata document, in place of discovery.
    pub auth_server_metadata_url: Option<String>,
    /// Where the user approves, in place of what the metadata says.
    pub authorization_url: Option<String>,
    /// Where tokens are given out, in place of what the metadata says.
    pub token_url: Option<String>,
    /// Where clients register, in place of what the metadata says.
    pub registration_url: Option<String>,
    /// What to call the server in requests to the provider, in place of what its metadata says.
    pub resource: Option<String>,
    /// The `audience` to ask for.
    pub audience: Option<String>,
}

/// A login that waits for the user to follow its link.
pub struct Login {
    server: String,
    link: Link,
    slot: LoginSlot,
    grant: Grant,
    secrets: Arc<Secrets>,
}

impl Login {
    /// The http or https link at which the user approves.
    pub fn link(&self) -> &str {
        self.link.url.as_str()
    }

    /// Whether `redirect`, the URL that the browser was sent back to, belongs to this login: its `state` matches.
    pub fn is_answered_by(&self, redirect: &str) -> bool {
        Url::parse(redirect).is_ok_and(|redirect| self.link.is_answered_by(&redirect))
    }

    /// Trades the URL that the browser was sent back to for tokens, and stores them.
    ///
    /// Returns false if the tokens were stored for this server's name only. Clients that reach the same URL under
    /// another name then don't use them.
    pub async fn finish(mut self, redirect: &str) -> Result<bool, Error> {
        self.redeem(redirect).await.map_err(|error| own(error, &self.server, &self.secrets))
    }

    async fn redeem(&mut self, redirect: &str) -> Result<bool, Error> {
        let code = self.link.code(redirect, &self.grant)?;
        self.secrets.note_token(&code);
        self.grant.redeem(&code, &self.link.verifier).await?;
        self.slot.log_in(self.grant.clone()).await
    }
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Login").field("server", &self.server).finish_non_exhaustive()
    }
}

pub(crate) async fn log_in(server: &str, address: &Address, options: LoginOptions) -> Result<Login, Error> {
    let secrets = Arc::<Secrets>::default();
    secrets.note_token(options.client_secret.as_deref().unwrap_or_default());
    start(server, address, options, &secrets).await.map_err(|error| own(error, server, &secrets))
}

pub(crate) async fn log_out(server: &str, address: &Address, others: &[(String, Address)]) -> Result<bool, Error> {
    let secrets = Arc::default();
    let slot = |server: &str, address: &Address| {
        let endpoint = http_endpoint(server, address, &secrets)?;
        Ok::<_, Error>(LoginSlot::of(&endpoint.parsed_url()?, entry(server, &endpoint)))
    };
    let others: Vec<LoginSlot> = others.iter().filter_map(|(server, address)| slot(server, address).ok()).collect();
    let forget = async { slot(server, address)?.log_out(&others).await };
    forget.await.map_err(|error| own(error, server, &secrets))
}

async fn start(server: &str, address: &Address, options: LoginOptions, secrets: &Arc<Secrets>) -> Result<Login, Error> {
    let endpoint = http_endpoint(server, address, secrets)?;
    let url = endpoint.parsed_url()?;
    if has_own_header(&url, &endpoint) {
        return Err(failed("it is given an `Authorization` header, which would win over a login")
            .with_help("remove the header, or the user and password in the URL"));
    }
    let slot = LoginSlot::of(&url, entry(server, &endpoint));
    let resource_url = Url::parse(&slot.files.url).unwrap_or(url);
    let user_agent = endpoint.user_agent().map(str::to_owned);
    let http = Http::new(&resource_url, user_agent.clone());
    // A user who names the provider needs no word from the server, which may not even answer without a token.
    let knows_provider = options.auth_server_metadata_url.is_some()
        || (options.authorization_url.is_some() && options.token_url.is_some());
    let challenge = match challenge(server, endpoint).await {
        Err(error) if !knows_provider => return Err(error),
        seen => seen.ok().flatten().or_else(|| slot.files.noted_challenge()),
    };
    let described = match resource::find(&http, &resource_url, challenge.as_deref(), options.resource.is_some()).await {
        Err(error) if !knows_provider => return Err(error),
        Err(_) => {
            let scopes = Challenge::parse(challenge.as_deref().unwrap_or_default(), &resource_url).scopes;
            Resource { scopes, ..Resource::default() }
        }
        Ok(described) => described,
    };
    let authority = authority::find(&http, &resource_url, &described.issuers, &options).await?;
    if challenge.is_none() && described.issuers.is_empty() && authority.source == Source::Guess {
        return Err(failed("the server asks for no login, and names no authorisation server")
            .with_help("if only some tools need a login, call one of them first, and then log in"));
    }

    let last = slot.last_grant().filter(|last| is_same_provider(last, &authority));
    let scopes = scopes(described.scopes, &authority, &options, last.as_ref());
    let client = match known_client(&authority, &options, last) {
        Some(client) => client,
        None => Client::register(&http, &authority.metadata, &options.redirect_uri, &scopes).await?,
    };
    let grant = Grant {
        url: slot.files.url.clone(),
        login_id: Some(fastrand::u32(..)),
        resource: options.resource.or(described.name).unwrap_or_else(|| slot.files.url.clone()),
        audience: options.audience,
        challenge,
        authority: authority.metadata,
        client,
        user_agent,
        scopes,
        tokens: None,
    };
    grant.note_secrets(secrets);
    let link = Link::new(&grant).await.map_err(|error| failed(format!("the login's link can't be made: {error}")))?;
    Ok(Login { server: server.to_owned(), link, slot, grant, secrets: secrets.clone() })
}

fn http_endpoint(server: &str, address: &Address, secrets: &Arc<Secrets>) -> Result<HttpEndpoint, Error> {
    match address.resolve(server, secrets)? {
        Place::Http(endpoint) => Ok(endpoint),
        Place::Stdio(_) => Err(Error::new(ErrorKind::InvalidArguments, "a stdio server has no login")
            .with_help("give it its credentials in `env`")),
    }
}

/// Gets the server's `WWW-Authenticate` header by connecting without a token. It lists the tools too, because some
/// servers demand a token only then.
async fn challenge(server: &str, endpoint: HttpEndpoint) -> Result<Option<String>, Error> {
    let seen = Arc::default();
    let probe = Server::builder(&json!({"name": server}).to_string())
        .endpoint(Endpoint(Place::Http(endpoint)))
        .tokens(TokenSource::Probe(Arc::clone(&seen)))
        .build()?;
    let listing = probe.list_tools().await;
    probe.close().await;
    let challenge = lock(&seen).take();
    if challenge.is_some() { Ok(challenge) } else { listing.map(|_| None) }
}

/// A last grant is reused only with the same authorisation server, so that one never sees another's client secret.
fn is_same_provider(last: &Grant, authority: &Authority) -> bool {
    // Only the issuer's own metadata can tell us that its token endpoint has moved.
    issuer(&last.authority) == issuer(&authority.metadata)
        && (authority.source == Source::Issuer || last.authority.token_endpoint == authority.metadata.token_endpoint)
}

fn scopes(suggested: Vec<String>, authority: &Authority, options: &LoginOptions, last: Option<&Grant>) -> Vec<String> {
    let mut scopes = last.map(|last| last.scopes.clone()).unwrap_or_default();
    let mut wanted = if options.scopes.is_empty() { suggested } else { options.scopes.clone() };
    let offers_refresh = authority.metadata.scopes_supported.iter().flatten().any(|scope| scope == OFFLINE_ACCESS);
    // On its own, this scope would replace the provider's default ones.
    if offers_refresh && !(wanted.is_empty() && scopes.is_empty()) {
        wanted.push(OFFLINE_ACCESS.to_owned());
    }
    for scope in wanted {
        if !scopes.contains(&scope) {
            scopes.push(scope);
        }
    }
    scopes
}

/// The client that the user gave, now or for the last login.
fn known_client(authority: &Authority, options: &LoginOptions, last: Option<Grant>) -> Option<Client> {
    let redirect_uri = options.redirect_uri.clone();
    let last = last.map(|last| last.client).filter(|client| client.is_given);
    let fields = &authority.metadata.additional_fields;
    let takes_urls = fields.get("client_id_metadata_document_supported") == Some(&true.into());
    let Some(id) = options.client_id.as_ref().or(options.client_metadata_url.as_ref().filter(|_| takes_urls)) else {
        return last.map(|last| Client { redirect_uri, ..last });
    };
    // Hosts keep a client's secret out of their config, so a secret that was given once goes on with its id.
    let secret = options.client_secret.clone().or_else(|| last.filter(|last| last.id == *id)?.secret);
    Some(Client { id: id.clone(), secret, redirect_uri, is_given: true, method: None })
}

fn own(error: Error, server: &str, secrets: &Secrets) -> Error {
    error.with_source(server, None).map_text(|text| secrets.hide(text))
}
