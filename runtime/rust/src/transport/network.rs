//! What every HTTP request has in common: its `User-Agent`, its proxy and the authorities that it trusts. Also says
//! why a connection could not be made.

use std::{env, error::Error as _, fs, iter, path::Path};

use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use reqwest::{Certificate, Client, ClientBuilder, Url};

use crate::{ErrorKind, endpoint::is_loopback, fault::Fault};

const USER_AGENT: &str = concat!("toolbind/", env!("CARGO_PKG_VERSION"));
/// The variables whose PEM files add to the trusted authorities. On other systems than these two, the TLS library
/// reads `SSL_CERT_FILE` itself.
const EXTRA_AUTHORITIES: &[&str] = if cfg!(any(windows, target_vendor = "apple")) {
    &["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"]
} else {
    &["NODE_EXTRA_CA_CERTS"]
};
const NAME_THE_AUTHORITY: &str =
    "set NODE_EXTRA_CA_CERTS or SSL_CERT_FILE to a PEM file with the certificate of the authority that issued it";
const CHECK_THE_PROXY: &str = "check HTTPS_PROXY and HTTP_PROXY, or add the server's host to NO_PROXY";

/// A client for requests to the origin of `url`.
pub(crate) fn client_builder(url: &Url) -> ClientBuilder {
    let mut builder = Client::builder().user_agent(USER_AGENT);
    if bypasses_proxies(url) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" && proxy_for(url).is_none_or(|proxy| proxy.uri().scheme_str() != Some("https")) {
        // Loading the system's certificates takes time, and fails where there are none.
        return builder.tls_certs_only([]);
    }
    // As on Node, a file that can't be used is no error, since the system's authorities may be enough. If they are
    // not, the certificate error mentions the file.
    builder.tls_certs_merge(EXTRA_AUTHORITIES.iter().filter_map(|variable| authorities_in(variable)?.ok()).flatten())
}

pub(crate) fn build(builder: ClientBuilder) -> Result<Client, Fault> {
    builder.build().map_err(|error| {
        Fault::fatal(ErrorKind::Unreachable, format!("HTTP can't be set up: {}", root_cause(error)))
            .with_help(with_unusable_files("install the system's CA certificates, or set SSL_CERT_FILE to a PEM file"))
    })
}

/// Explains an error that [`is_connect`](reqwest::Error::is_connect).
pub(crate) fn connect_failure(url: &Url, error: reqwest::Error) -> Fault {
    let cause = root_cause(error);
    if let Some((problem, help)) = tls_problem(&cause) {
        return Fault::fatal(ErrorKind::Unreachable, format!("can't make a secure connection: {problem} ({cause})"))
            .with_help(help);
    }
    let Some(proxy) = proxy_for(url) else {
        return Fault::did_not_run(format!("can't connect: {cause}"))
            .outage()
            .with_help("check that the server is running, and that the URL is right");
    };
    // The matcher has taken the user and the password out of this address.
    let address = proxy.uri().to_string();
    let message = format!("can't connect through the proxy {}", address.trim_end_matches('/'));
    if cause.contains("proxy authorization required") {
        proxy_wants_a_login()
    } else if !matches!(proxy.uri().scheme_str(), Some("http" | "https")) {
        Fault::fatal(ErrorKind::Unreachable, format!("{message}: only http and https proxies are supported"))
            .with_help(CHECK_THE_PROXY)
    } else {
        Fault::did_not_run(format!("{message}: {cause}")).outage().with_help(CHECK_THE_PROXY)
    }
}

pub(crate) fn proxy_wants_a_login() -> Fault {
    Fault::fatal(ErrorKind::Unreachable, "the proxy wants a login, or refused ours (HTTP 407)")
        .with_help("write HTTPS_PROXY and HTTP_PROXY as http://USER:PASSWORD@HOST:PORT, with the password URL-encoded")
}

/// The message of the innermost error. The outer errors only say that a request failed, and quote its whole URL.
pub(crate) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    iter::successors(error.source(), |cause| (*cause).source())
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}

/// The proxy that reqwest picks, since it uses the same matcher.
fn proxy_for(url: &Url) -> Option<Intercept> {
    if bypasses_proxies(url) {
        return None;
    }
    Matcher::from_env().intercept(&url.origin().ascii_serialization().parse().ok()?)
}

/// To a proxy, a loopback address means its own machine. And reqwest applies `NO_PROXY=*` to names only, not addresses.
fn bypasses_proxies(url: &Url) -> bool {
    let excepted = env::var("NO_PROXY").or_else(|_| env::var("no_proxy")).unwrap_or_default();
    is_loopback(url)
        || url.domain().is_some_and(|name| name.ends_with(".localhost"))
        || excepted.split(',').any(|entry| entry.trim() == "*")
}

/// The certificates in the file that a variable names, or why it can't be used. `None` if the variable is not set.
fn authorities_in(variable: &str) -> Option<Result<Vec<Certificate>, String>> {
    let file = env::var_os(variable).filter(|file| !file.is_empty())?;
    let unusable = |why: String| format!("{variable} names {}, which {why}", Path::new(&file).display());
    let pem = fs::read(&file).map_err(|error| unusable(format!("can't be read: {error}")));
    Some(pem.and_then(|pem| {
        let certificates = Certificate::from_pem_bundle(&pem).unwrap_or_default();
        // reqwest parses a certificate only when it builds a client.
        if certificates.is_empty() || Client::builder().tls_certs_only(certificates.clone()).build().is_err() {
            return Err(unusable("is not a file of valid PEM certificates".to_owned()));
        }
        Ok(certificates)
    }))
}

fn with_unusable_files(help: &str) -> String {
    let unusable = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"].into_iter().filter_map(|name| authorities_in(name)?.err());
    Vec::from_iter(unusable.chain([help.to_owned()])).join("; ")
}

/// What is wrong with a TLS handshake, and what to do. It goes by the words of rustls, whose errors reqwest hides
/// inside I/O errors.
fn tls_problem(cause: &str) -> Option<(&'static str, String)> {
    let words = cause.to_ascii_lowercase().replace(' ', "");
    let says = |phrase: &str| words.contains(phrase);
    if says("receivedcorruptmessage") {
        return Some(("the server does not speak TLS", "check the URL's scheme and port".to_owned()));
    }
    if !says("invalidpeercertificate") {
        return None;
    }
    Some(if says("notvalidforname") {
        ("the certificate is for another name", "use a host name that the certificate lists in the URL".to_owned())
    } else if says("expired") {
        ("the certificate has expired", "have it renewed, or check this machine's clock".to_owned())
    } else if says("notvalidyet") {
        ("the certificate is not valid yet", "check this machine's clock".to_owned())
    } else if says("causedasendentity") {
        let help = "give the server a certificate with `basicConstraints=CA:FALSE`, and set NODE_EXTRA_CA_CERTS or \
                    SSL_CERT_FILE to a PEM file with that certificate or its issuer's";
        ("the certificate is an authority's, as a self-signed one often is, and not a server's", help.to_owned())
    } else if says("unknownissuer") {
        ("the certificate has an unknown issuer", with_unusable_files(NAME_THE_AUTHORITY))
    } else {
        ("the certificate is not trusted", with_unusable_files(NAME_THE_AUTHORITY))
    })
}
