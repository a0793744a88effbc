//! Reads a server's `WWW-Authenticate` header.

use regex_lite::Regex;
use reqwest::Url;

/// What a challenge says about how to log in.
pub(super) struct Challenge {
    /// Where the server's protected resource metadata is.
    pub metadata: Option<Url>,
    pub scopes: Vec<String>,
    pub lacks_scope: bool,
}

impl Challenge {
    pub fn parse(header: &str, server: &Url) -> Self {
        let parameters = parameters(header);
        let value = |name: &str| parameters.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str());
        let is_as_secure = |url: &Url| url.scheme() == "https" || url.scheme() == server.scheme();
        let metadata = value("resource_metadata").filter(|url| !url.trim().is_empty());
        Self {
            metadata: metadata.and_then(|url| server.join(url).ok()).filter(is_as_secure),
            scopes: value("scope").unwrap_or_default().split_whitespace().map(str::to_owned).collect(),
            lacks_scope: value("error") == Some("insufficient_scope"),
        }
    }
}

/// Each `name=value` or `name="value"`, with the name in lower case.
fn parameters(header: &str) -> Vec<(String, String)> {
    let (Ok(parameter), Ok(escape)) =
        (Regex::new(r#"([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,;]*))"#), Regex::new(r"\\(.)"))
    else {
        return Vec::new();
    };
    let pairs = parameter.captures_iter(header).map(|found| {
        let value = found.get(2).or(found.get(3)).map_or("", |value| value.as_str());
        (found[1].to_ascii_lowercase(), escape.replace_all(value, "$1").into_owned())
    });
    pairs.collect()
}
