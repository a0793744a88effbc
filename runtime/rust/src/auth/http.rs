//! Sends OAuth's requests. The MCP server chose their URLs, so each address is checked first.

use std::{net::ToSocketAddrs, sync::Arc, time::Duration};

use reqwest::{
    Client, RequestBuilder, StatusCode, Url,
    dns::{Addrs, Name, Resolve, Resolving},
    header::{ACCEPT, LOCATION, WWW_AUTHENTICATE},
    redirect,
};
use rmcp::transport::auth::OAuthAddressPolicy;
use serde_json::Value;

use super::failed;
use crate::{
    Error, ErrorKind,
    endpoint::{is_loopback, shown_url},
    transport::network,
};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 1 << 20;
const MAX_REDIRECTS: usize = 10;
/// Names for a cloud machine's own credentials. They are refused by name, since a proxy would resolve them unseen.
const CLOUD_HOSTS: [&str; 3] = ["metadata", "metadata.google.internal", "metadata.azure.internal"];
const REFUSED_ADDRESS: &str = "a login for this server may not reach that address";
const ADDRESS_HELP: &str = "link-local addresses are never used, and this machine only for a server whose own URL has \
                            `localhost` or a loopback address";

/// Makes requests on behalf of one MCP server.
pub(super) struct Http {
    addresses: OAuthAddressPolicy,
    user_agent: Option<String>,
}

pub(super) struct Reply {
    pub status: StatusCode,
    /// The `WWW-Authenticate` header.
    pub challenge: String,
    pub body: Vec<u8>,
}

/// Which redirects a request follows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Follow {
    /// For a document: any redirect within the origin.
    Document,
    /// For a request with credentials: only 307 and 308, within the origin.
    Credentials,
    /// For a registration, which holds nothing secret: 307 and 308, to any safe URL.
    Registration,
}

impl Http {
    /// Private addresses are allowed, since a company's servers often have them.
    pub fn new(server: &Url, user_agent: Option<String>) -> Self {
        Self { addresses: OAuthAddressPolicy::new(server).allowing_private_addresses(), user_agent }
    }

    pub async fn get(&self, url: &Url) -> Result<Reply, Error> {
        self.send(url, Follow::Document, |client, url| client.get(url)).await
    }

    pub async fn send(
        &self,
        url: &Url,
        follow: Follow,
        request: impl Fn(&Client, Url) -> RequestBuilder,
    ) -> Result<Reply, Error> {
        let mut url = url.clone();
        for _ in 0..MAX_REDIRECTS {
            let at_url = |error: Error| error.with_kind(ErrorKind::Auth).with_detail("url", shown_url(url.as_str()));
            let client = self.client(&url).map_err(at_url)?;
            let (reply, location) = exchange(request(&client, url.clone()), &url).await.map_err(at_url)?;
            match location.filter(|next| follow.allows(reply.status, &url, next)) {
                Some(next) => url = next,
                None => return Ok(reply),
            }
        }
        Err(failed(format!("a request was redirected {MAX_REDIRECTS} times"))
            .with_detail("url", shown_url(url.as_str()))
            .with_help("tell the provider, or set `authorizationUrl` and `tokenUrl` in the entry's `oauth` block"))
    }

    fn client(&self, url: &Url) -> Result<Client, Error> {
        let host = url.host_str().unwrap_or_default();
        if !self.addresses.allows_url(url) || CLOUD_HOSTS.contains(&host.trim_end_matches('.')) {
            return Err(failed(REFUSED_ADDRESS).with_help(ADDRESS_HELP));
        }
        let resolver = CheckedResolver { host: host.to_owned(), addresses: self.addresses };
        let mut builder = network::client_builder(url)
            .redirect(redirect::Policy::none())
            .timeout(TIMEOUT)
            .dns_resolver(Arc::new(resolver));
        if let Some(user_agent) = &self.user_agent {
            builder = builder.user_agent(user_agent.as_str());
        }
        network::build(builder).map_err(|fault| fault.error)
    }
}

impl Follow {
    fn allows(self, status: StatusCode, from: &Url, to: &Url) -> bool {
        let keeps_the_body = matches!(status.as_u16(), 307 | 308);
        let stays = from.origin() == to.origin();
        match self {
            Self::Document => status.is_redirection() && stays,
            Self::Credentials => keeps_the_body && stays,
            Self::Registration => keeps_the_body && is_safe(to),
        }
    }
}

impl Reply {
    /// The body, or null if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// Whether the server failed for now, so that the reply says nothing about what it has.
    pub fn is_outage(&self) -> bool {
        self.status.is_server_error() || matches!(self.status.as_u16(), 408 | 425 | 429)
    }
}

/// Whether nobody else can read a request to this URL.
pub(super) fn is_safe(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

/// The reply, and where its `Location` header leads.
async fn exchange(request: RequestBuilder, url: &Url) -> Result<(Reply, Option<Url>), Error> {
    let broke = |error: reqwest::Error| {
        if !error.is_connect() {
            return failed(format!("a request failed: {}", network::root_cause(error))).with_help("try again");
        }
        let error = network::connect_failure(url, error).error;
        if error.message().contains(REFUSED_ADDRESS) { error.with_help(ADDRESS_HELP) } else { error }
    };
    let mut response = request.header(ACCEPT, "application/json").send().await.map_err(broke)?;
    let headers = response.headers();
    let location = headers.get(LOCATION).and_then(|location| url.join(location.to_str().ok()?).ok());
    let challenges: Vec<&str> = headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|it| it.to_str().ok()).collect();
    let mut reply = Reply { status: response.status(), challenge: challenges.join(", "), body: Vec::new() };
    // An MCP server may answer a GET with a stream that never ends.
    if headers.get("content-type").is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
        return Ok((reply, location));
    }
    while let Some(chunk) = response.chunk().await.map_err(broke)? {
        if reply.body.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(failed("a reply is larger than the limit of 1 MiB").with_help("check that the URL is right"));
        }
        reply.body.extend_from_slice(&chunk);
    }
    Ok((reply, location))
}

/// Leaves out the addresses of `host` that may not be reached. Any other name is the user's proxy.
struct CheckedResolver {
    host: String,
    addresses: OAuthAddressPolicy,
}

impl Resolve for CheckedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (name, addresses) = (name.as_str().to_owned(), self.addresses);
        let is_proxy = !name.eq_ignore_ascii_case(&self.host);
        Box::pin(async move {
            let found = tokio::task::spawn_blocking(move || (name.as_str(), 0).to_socket_addrs()).await??;
            let allowed: Vec<_> = found.filter(|it| is_proxy || addresses.allows_resolved_ip(it.ip())).collect();
            if allowed.is_empty() {
                return Err(REFUSED_ADDRESS.into());
            }
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}
