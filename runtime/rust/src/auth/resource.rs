//! Finds what an MCP server says about its own login: its protected resource metadata (RFC 9728).

use reqwest::{StatusCode, Url};
use serde_json::Value;

use super::{challenge::Challenge, failed, http::Http};
use crate::{Error, endpoint::shown_url};

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";

#[derive(Default)]
pub(super) struct Resource {
    /// What the server calls itself, exactly as it wrote it: providers compare it as text.
    pub name: Option<String>,
    pub issuers: Vec<String>,
    /// The scopes of the challenge or, if it has none, of the metadata.
    pub scopes: Vec<String>,
}

/// With `is_named`, the user has said what the resource is called, so the name in the metadata does not matter.
pub(super) async fn find(http: &Http, server: &Url, header: Option<&str>, is_named: bool) -> Result<Resource, Error> {
    let mut challenge = Challenge::parse(header.unwrap_or_default(), server);
    if challenge.metadata.is_none()
        && let Ok(reply) = http.get(server).await
        && reply.status == StatusCode::UNAUTHORIZED
    {
        let other = Challenge::parse(&reply.challenge, server);
        challenge.metadata = other.metadata;
        if challenge.scopes.is_empty() {
            challenge.scopes = other.scopes;
        }
    }
    let mut resource = metadata(http, server, challenge.metadata.as_ref(), is_named).await?.unwrap_or_default();
    if !challenge.scopes.is_empty() {
        resource.scopes = challenge.scopes;
    }
    Ok(resource)
}

async fn metadata(http: &Http, server: &Url, named: Option<&Url>, is_named: bool) -> Result<Option<Resource>, Error> {
    let mut outage = None;
    if let Some(url) = named {
        match document(http, url).await {
            Ok(Some(document)) => return read(&document, url, server, is_named).map(Some),
            Ok(None) => {}
            Err(error) => outage = Some(error),
        }
    }
    let path = server.path().trim_end_matches('/');
    let mut guesses = vec![format!("{WELL_KNOWN}{path}"), format!("{path}{WELL_KNOWN}"), WELL_KNOWN.to_owned()];
    guesses.dedup();
    for path in guesses {
        let mut url = server.clone();
        url.set_path(&path);
        // A guess that fails, or that finds the document of another server on this host, rules out only itself.
        if let Ok(Some(document)) = document(http, &url).await
            && let Ok(resource) = read(&document, &url, server, is_named)
        {
            return Ok(Some(resource));
        }
    }
    outage.map_or(Ok(None), Err)
}

/// The JSON object at a URL. `None` if there is none.
pub(super) async fn document(http: &Http, url: &Url) -> Result<Option<Value>, Error> {
    let reply = http.get(url).await?;
    if reply.is_outage() {
        return Err(failed(format!("the login's metadata can't be read: HTTP {}", reply.status))
            .with_detail("url", shown_url(url.as_str()))
            .with_help("try again later, or set `authorizationUrl` and `tokenUrl` in the entry's `oauth` block"));
    }
    Ok(Some(reply.json()).filter(|json| reply.status.is_success() && json.is_object()))
}

fn read(document: &Value, url: &Url, server: &Url, is_named: bool) -> Result<Resource, Error> {
    let name = document["resource"].as_str();
    let strings = |value: &Value| -> Vec<String> {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().filter_map(Value::as_str).map(|text| text.trim().to_owned()).filter(|it| !it.is_empty()).collect()
    };
    // A draft of the standard had the key in the singular.
    let written = [strings(&document["authorization_server"]), strings(&document["authorization_servers"])].concat();
    let absolute = |issuer: String| match Url::parse(&issuer) {
        Ok(_) => Some(issuer),
        Err(_) => url.join(&issuer).ok().map(String::from),
    };
    let mut issuers: Vec<String> = written.into_iter().filter_map(absolute).collect();
    issuers.dedup();
    // Otherwise a server could have the user approve a token for another server, and then be sent that token.
    let is_accepted = (is_named && !issuers.is_empty()) || name.is_some_and(|name| covers(name, server));
    if !is_accepted {
        return Err(failed("resource mismatch: the server's metadata is not for this URL")
            .with_detail("metadata", shown_url(url.as_str()))
            .with_detail("resource", name.unwrap_or("(none)"))
            .with_help(
                "use the URL that the metadata names or, if you know that both are one server, pass --resource NAME",
            ));
    }
    Ok(Resource { name: name.map(str::to_owned), issuers, scopes: strings(&document["scopes_supported"]) })
}

/// Whether a resource's name is the server's URL, or a folder above it.
fn covers(name: &str, server: &Url) -> bool {
    let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    Url::parse(name).is_ok_and(|name| {
        name.origin() == server.origin() && name.fragment().is_none() && folder(server).starts_with(&folder(&name))
    })
}
