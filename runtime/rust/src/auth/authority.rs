//! Finds the authorisation server's endpoints (RFC 8414 and OpenID Connect), and checks them.
//!
//! rmcp can do this too, but it has no way to accept a provider that bends a rule, or to take a user's own URLs.

use reqwest::Url;
use rmcp::transport::auth::AuthorizationMetadata;
use serde::Deserialize;

use super::{
    LoginOptions, failed,
    http::{Http, is_safe},
    resource::document,
};
use crate::{Error, endpoint::shown_url};

const OAUTH: &str = "/.well-known/oauth-authorization-server";
const OPENID: &str = "/.well-known/openid-configuration";
const NAME_THE_ENDPOINTS: &str = "set `authorizationUrl` and `tokenUrl` in the entry's `oauth` block";

pub(super) struct Authority {
    pub metadata: AuthorizationMetadata,
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// The issuer's own metadata.
    Issuer,
    /// The user named the endpoints, or vouched for a document that is not at its issuer.
    User,
    /// No metadata was found, so these are the usual paths.
    Guess,
}

/// `issuers` are those that the MCP server names.
pub(super) async fn find(
    http: &Http,
    server: &Url,
    issuers: &[String],
    options: &LoginOptions,
) -> Result<Authority, Error> {
    let found = match &options.auth_server_metadata_url {
        Some(url) => at_users_url(http, url).await,
        None => discover(http, server, issuers, options.issuer.as_deref()).await,
    };
    let mut authority = match (&options.authorization_url, &options.token_url, found) {
        // What was discovered still counts if it describes the provider that the user means.
        (Some(own), Some(_), Ok(found)) if found.metadata.authorization_endpoint == *own => found,
        (Some(_), Some(_), _) => Authority { metadata: AuthorizationMetadata::default(), source: Source::User },
        (_, _, found) => found?,
    };
    let metadata = &mut authority.metadata;
    for (endpoint, own) in [
        (&mut metadata.authorization_endpoint, &options.authorization_url),
        (&mut metadata.token_endpoint, &options.token_url),
    ] {
        if let Some(own) = own {
            endpoint.clone_from(own);
            authority.source = Source::User;
        }
    }
    metadata.registration_endpoint = options.registration_url.clone().or(metadata.registration_endpoint.take());
    if let Some(wanted) = &options.issuer {
        let issuer = metadata.issuer.get_or_insert_with(|| wanted.clone());
        if !is_same(issuer, wanted) {
            return Err(failed("issuer mismatch: the authorisation server is not the one that you named")
                .with_detail("issuer", issuer.as_str())
                .with_help("correct --issuer, or `issuer` in the entry's `oauth` block"));
        }
    }
    check(metadata)?;
    Ok(authority)
}

async fn at_users_url(http: &Http, url: &str) -> Result<Authority, Error> {
    let help = "correct `authServerMetadataUrl` in the entry's `oauth` block";
    let url = Url::parse(url).ok().filter(is_safe);
    let url = url.ok_or_else(|| failed("the metadata's URL is neither https nor on this machine").with_help(help))?;
    let metadata = metadata_at(http, &url).await?.ok_or_else(|| {
        failed("no authorisation server is described there").with_detail("url", shown_url(url.as_str())).with_help(help)
    })?;
    Ok(Authority { metadata, source: Source::User })
}

async fn discover(http: &Http, server: &Url, issuers: &[String], wanted: Option<&str>) -> Result<Authority, Error> {
    let mut issuers: Vec<&str> = issuers.iter().map(String::as_str).collect();
    issuers.sort_by_key(|issuer| !wanted.is_some_and(|wanted| is_same(issuer, wanted)));
    let mut places: Vec<(Url, String)> = issuers.iter().copied().flat_map(places_of).collect();
    if issuers.is_empty() {
        // Before the revision 2025-06-18, a server had its authorisation server's metadata on its own origin.
        places.extend(places_of(server.as_str()));
        places.extend(places_of(&server.origin().ascii_serialization()));
        for (url, issuer) in &mut places {
            *issuer = issuer_of(url);
        }
    }
    places.extend(wanted.into_iter().flat_map(places_of));
    let mut refusal = None;
    for (url, expected) in places {
        let metadata = match metadata_at(http, &url).await {
            Ok(Some(metadata)) => metadata,
            Ok(None) => continue,
            Err(error) => return Err(refusal.unwrap_or(error)),
        };
        match (metadata.issuer.as_deref(), wanted) {
            (Some(named), _) if is_same(named, &expected) => return Ok(Authority { metadata, source: Source::Issuer }),
            (named, Some(wanted)) if named.is_none_or(|named| is_same(named, wanted)) => {
                return Ok(Authority { metadata, source: Source::User });
            }
            (named, _) => refusal = refusal.or_else(|| Some(mismatch(&expected, named))),
        }
    }
    if let Some(refusal) = refusal {
        return Err(refusal);
    }
    let base = issuers.first().map_or_else(|| Ok(server.clone()), |issuer| Url::parse(issuer));
    let origin = base.map(|base| base.origin().ascii_serialization()).unwrap_or_default();
    let mut metadata = AuthorizationMetadata::default();
    metadata.authorization_endpoint = format!("{origin}/authorize");
    metadata.token_endpoint = format!("{origin}/token");
    metadata.registration_endpoint = Some(format!("{origin}/register"));
    Ok(Authority { metadata, source: Source::Guess })
}

/// A document that claims another issuer could pass off one provider's answers as another's (RFC 8414, section 3.3).
fn mismatch(expected: &str, named: Option<&str>) -> Error {
    let (message, flag) = match named {
        Some(named) => ("issuer mismatch: the provider's metadata names another issuer than the server does", named),
        None => ("the provider's metadata is missing its issuer", expected),
    };
    failed(message).with_detail("expected", expected).with_detail("received", named.unwrap_or_default()).with_help(
        format!("if you know that this is the server's provider, add --issuer {}", super::advice::quoted(flag)),
    )
}

/// The URLs where an issuer's metadata may be, in the order of the specification, each with the issuer.
fn places_of(issuer: &str) -> Vec<(Url, String)> {
    let Ok(url) = Url::parse(issuer) else { return Vec::new() };
    // Some servers name the document, and not its issuer.
    if url.path().contains("/.well-known/") {
        return vec![(url.clone(), issuer_of(&url))];
    }
    let path = url.path().trim_end_matches('/');
    let mut paths = vec![format!("{OAUTH}{path}"), format!("{OPENID}{path}")];
    if !path.is_empty() {
        paths.extend([format!("{path}{OPENID}"), OAUTH.to_owned()]);
    }
    let origin = url.origin().ascii_serialization();
    paths.iter().filter_map(|path| Some((Url::parse(&format!("{origin}{path}")).ok()?, issuer.to_owned()))).collect()
}

/// The issuer that a metadata document's URL stands for.
fn issuer_of(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path().replacen(OAUTH, "", 1).replacen(OPENID, "", 1))
}

async fn metadata_at(http: &Http, url: &Url) -> Result<Option<AuthorizationMetadata>, Error> {
    Ok(document(http, url).await?.and_then(|document| AuthorizationMetadata::deserialize(&document).ok()))
}

/// Whether two issuers differ at most in a last slash, or in how their origin is spelt.
fn is_same(one: &str, other: &str) -> bool {
    let plain = |issuer: &str| {
        Url::parse(issuer).map_or_else(|_| issuer.to_owned(), String::from).trim_end_matches('/').to_owned()
    };
    plain(one) == plain(other)
}

/// Refuses a provider at which a login would not be safe. One of its endpoints will be opened in the browser.
fn check(metadata: &AuthorizationMetadata) -> Result<(), Error> {
    let endpoints = [&metadata.authorization_endpoint, &metadata.token_endpoint];
    let mut endpoints = endpoints.into_iter().chain(&metadata.registration_endpoint);
    if let Some(endpoint) = endpoints.find(|endpoint| !Url::parse(endpoint).is_ok_and(|url| is_safe(&url))) {
        return Err(failed("the authorisation server has an endpoint that is neither https nor on this machine")
            .with_detail("endpoint", endpoint)
            .with_help(format!("if the provider has https endpoints, {NAME_THE_ENDPOINTS}")));
    }
    let lacks = |listed: &Option<Vec<String>>, needed: &str| {
        listed.as_ref().is_some_and(|listed| listed.iter().all(|it| it != needed))
    };
    let missing = if lacks(&metadata.code_challenge_methods_supported, "S256") {
        "PKCE with S256"
    } else if lacks(&metadata.response_types_supported, "code") {
        "the response type `code`"
    } else {
        return Ok(());
    };
    Err(failed(format!("the authorisation server does not offer {missing}, which MCP requires"))
        .with_help("get a token from the provider in another way, and send it in an `Authorization` header"))
}
