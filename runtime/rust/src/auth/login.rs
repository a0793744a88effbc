//! OAuth's authorisation-code flow. Opening the browser and receiving its redirect are left to the caller.

use std::{error::Error as _, fmt, sync::Arc};

use reqwest::Url;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, AuthorizationRequest, AuthorizationSession,
};
use serde_json::json;

use super::{
    TokenSource, entry,
    grant::{self, Client, Grant, Tokens, issuer},
    has_own_header,
    slot::LoginSlot,
};
use crate::{
    Endpoint, Error, ErrorKind, Server,
    endpoint::{Address, HttpEndpoint, Place, Secrets, is_loopback},
    lock,
};

const CLIENT_NAME: &str = "toolbind";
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
}

/// A login that waits for the user to follow its link.
pub struct Login {
    server: String,
    session: AuthorizationSession,
    link: Url,
    slot: LoginSlot,
    grant: Grant,
    secrets: Arc<Secrets>,
}

impl Login {
    /// The http or https link at which the user approves.
    pub fn link(&self) -> &str {
        self.link.as_str()
    }

    /// Whether `redirect`, the URL that the browser was sent back to, belongs to this login: its `state` matches.
    pub fn is_answered_by(&self, redirect: &str) -> bool {
        Url::parse(redirect).is_ok_and(|redirect| parameter(&redirect, "state") == parameter(&self.link, "state"))
    }

    /// Trades the URL that the browser was sent back to for tokens, and stores them.
    ///
    /// Returns false if the tokens were stored for this server's name only. Clients that reach the same URL under
    /// another name then don't use them.
    pub async fn finish(mut self, redirect: &str) -> Result<bool, Error> {
        self.redeem(redirect).await.map_err(|error| own(error, &self.server, &self.secrets))
    }

    async fn redeem(&mut self, redirect: &str) -> Result<bool, Error> {
        let url = Url::parse(redirect).ok().filter(|_| self.is_answered_by(redirect));
        let url = url.ok_or_else(|| {
            failed("this is not the address that this login's link leads back to")
                .with_help("log in again, and paste the whole address that the browser ends at")
        })?;
        if let Some(code) = parameter(&url, "error") {
            if parameter(&url, "iss").is_some_and(|sender| sender != issuer(&self.grant.authority)) {
                return Err(failed("the answer is from another authorisation server"));
            }
            let reason = parameter(&url, "error_description").unwrap_or_default();
            return Err(failed(format!("the login was refused: {code}")).with_detail("reason", reason));
        }
        self.secrets.note_token(&parameter(&url, "code").unwrap_or_default());
        let response = self.session.handle_callback_url(redirect).await.map_err(oauth_error)?;
        self.grant.tokens = Some(Tokens::from_response(&response).map_err(oauth_error)?);
        self.slot.log_in(self.grant.clone()).await
    }
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Login").field("server", &self.server).finish_non_exhaustive()
    }
}

pub(crate) async fn log_in(server: &str, address: &Address, options: LoginOptions) -> Result<Login, Error> {
    let secrets = Arc::default();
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
    let challenge = challenge(server, endpoint).await?;
    let mut manager = grant::manager(&slot.files.url).await.map_err(oauth_error)?;
    let found = manager.resolve_metadata_from_challenge(challenge.as_deref()).await.map_err(oauth_error)?;
    if challenge.is_none() && !found.source.is_discovered() {
        return Err(failed("the server asks for no login, and names no authorisation server"));
    }
    let authority = found.metadata;
    check_endpoints(&authority)?;
    manager.set_metadata(authority.clone());

    // Reuse the last grant only with the same authorisation server, so that one server never sees another's client
    // secret.
    let last = slot.last_grant().filter(|last| issuer(&last.authority) == issuer(&authority));
    let scopes = scopes(&manager, &authority, &options, last.as_ref()).await;
    let client = client(&mut manager, &authority, &options, last, &scopes).await?;
    secrets.note_token(client.secret.as_deref().unwrap_or_default());

    let mut request = AuthorizationRequest::new(&client.redirect_uri).with_initial_scope_selection();
    request = request.with_scopes(scopes.clone()).with_preregistered_client(&client.id);
    request.client_secret.clone_from(&client.secret);
    let session = AuthorizationSession::new(manager, request).await.map_err(|(_, error)| oauth_error(error))?;
    let link = Url::parse(session.get_authorization_url()).map_err(|error| oauth_error(error.into()))?;
    let resource = parameter(&link, "resource").unwrap_or_default();
    let grant = Grant {
        url: slot.files.url.clone(),
        login_id: fastrand::u32(1..),
        resource,
        challenge,
        authority,
        client,
        scopes,
        tokens: None,
    };
    Ok(Login { server: server.to_owned(), session, link, slot, grant, secrets: secrets.clone() })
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

/// Refuses endpoints that are neither https nor loopback. The server chose them, and one will be opened in the browser.
fn check_endpoints(authority: &AuthorizationMetadata) -> Result<(), Error> {
    let is_safe = |url: Url| url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url));
    let endpoints = [&authority.authorization_endpoint, &authority.token_endpoint];
    let mut endpoints = endpoints.into_iter().chain(&authority.registration_endpoint);
    match endpoints.find(|endpoint| !Url::parse(endpoint).is_ok_and(is_safe)) {
        Some(endpoint) => {
            Err(failed("the authorisation server has an endpoint that is neither https nor on this machine")
                .with_detail("endpoint", endpoint))
        }
        None => Ok(()),
    }
}

async fn scopes(
    manager: &AuthorizationManager,
    authority: &AuthorizationMetadata,
    options: &LoginOptions,
    last: Option<&Grant>,
) -> Vec<String> {
    let mut scopes = last.map(|last| last.scopes.clone()).unwrap_or_default();
    let mut wanted = options.scopes.clone();
    if wanted.is_empty() {
        wanted = manager.select_initial_scopes(&[]).await;
    } else if authority.scopes_supported.iter().flatten().any(|scope| scope == OFFLINE_ACCESS) {
        wanted.push(OFFLINE_ACCESS.to_owned());
    }
    for scope in wanted {
        if !scopes.contains(&scope) {
            scopes.push(scope);
        }
    }
    scopes
}

async fn client(
    manager: &mut AuthorizationManager,
    authority: &AuthorizationMetadata,
    options: &LoginOptions,
    last: Option<Grant>,
    scopes: &[String],
) -> Result<Client, Error> {
    let redirect_uri = options.redirect_uri.clone();
    let takes_urls = authority.additional_fields.get("client_id_metadata_document_supported") == Some(&true.into());
    if let Some(id) = options.client_id.as_ref().or(options.client_metadata_url.as_ref().filter(|_| takes_urls)) {
        return Ok(Client { id: id.clone(), secret: options.client_secret.clone(), redirect_uri, is_given: true });
    }
    if let Some(last) = last.filter(|last| last.client.is_given) {
        return Ok(Client { redirect_uri, ..last.client });
    }
    let scopes: Vec<&str> = scopes.iter().map(String::as_str).collect();
    match manager.register_client(CLIENT_NAME, &redirect_uri, &scopes).await {
        Ok(config) => Ok(Client { id: config.client_id, secret: config.client_secret, redirect_uri, is_given: false }),
        Err(error @ AuthError::RegistrationFailed(_)) => Err(oauth_error(error).with_help(
            "register a client with the provider, with the redirect http://127.0.0.1:PORT/callback, \
             and pass --client-id ID --port PORT",
        )),
        Err(error) => Err(oauth_error(error)),
    }
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Auth, message)
}

fn oauth_error(error: AuthError) -> Error {
    let cause = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    failed(error.to_string()).with_detail("cause", cause.map(ToString::to_string).unwrap_or_default())
}

fn own(error: Error, server: &str, secrets: &Secrets) -> Error {
    error.with_source(server, None).map_text(|text| secrets.hide(text))
}
