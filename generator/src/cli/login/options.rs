//! The flags that say how to log in. Each wins over the same setting in the entry's `oauth` block.

use toolbind_project::hosts::oauth::OAuthSettings;
use toolbind_runtime::{Endpoint, LoginOptions};
use url::Url;

use crate::cli::failure::Failure;

#[derive(clap::Args)]
pub(super) struct Flags {
    /// A scope to ask for, on top of the last login's [default: what the server suggests]
    #[arg(long, allow_hyphen_values = true)]
    scope: Vec<String>,
    /// A client that you registered with the provider
    #[arg(long, value_name = "ID")]
    pub client_id: Option<String>,
    /// The environment variable that holds that client's secret
    #[arg(long, value_name = "VAR")]
    client_secret_env: Option<String>,
    /// Your client metadata document, for a provider that takes one
    #[arg(long, value_name = "URL", conflicts_with = "client_id", value_parser = metadata_url)]
    client_metadata_url: Option<String>,
    /// The port of the redirect, http://127.0.0.1:PORT/callback [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    /// The redirect, for a client that was registered with another
    #[arg(long, value_name = "URI")]
    redirect_uri: Option<String>,
    /// Accept only this issuer, even if the provider's metadata is on another host
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,
    /// What the provider calls the server [default: what the server calls itself]
    #[arg(long, value_name = "NAME")]
    resource: Option<String>,
}

impl Flags {
    /// The options, and the port to listen on. `redirect_uri` is empty if the default is wanted.
    pub(super) fn over(self, block: OAuthSettings) -> Result<(LoginOptions, Option<u16>), Failure> {
        let or_block = |flag: Option<String>, written: Option<String>, key| match (flag, written) {
            (None, Some(text)) => expand(&text, key).map(|text| Some(text).filter(|text| !text.is_empty())),
            (flag, _) => Ok(flag),
        };
        let words = |texts: &[String]| texts.join(" ").split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        // The block's secret and redirect belong to the block's client.
        let is_other_client = self.client_metadata_url.is_some()
            || (self.client_id.is_some() && block.client_id.is_some() && self.client_id != block.client_id);
        let client = if is_other_client { OAuthSettings::default() } else { block.clone() };
        let (redirect_uri, port) = match (self.redirect_uri, self.port) {
            (None, None) => (or_block(None, client.redirect_uri, "redirectUri")?, client.callback_port),
            given => given,
        };
        let secret = self.client_secret_env.as_deref().map(read_secret).transpose()?;
        let scopes = if self.scope.is_empty() { vec![expand(&block.scopes.join(" "), "scopes")?] } else { self.scope };
        let options = LoginOptions {
            redirect_uri: redirect_uri.unwrap_or_default(),
            scopes: words(&scopes),
            client_id: or_block(self.client_id, client.client_id, "clientId")?,
            client_secret: or_block(secret, client.client_secret, "clientSecret")?,
            client_metadata_url: or_block(self.client_metadata_url, client.client_metadata_url, "clientMetadataUrl")?,
            issuer: or_block(self.issuer, block.issuer, "issuer")?,
            auth_server_metadata_url: or_block(None, block.auth_server_metadata_url, "authServerMetadataUrl")?,
            authorization_url: or_block(None, block.authorization_url, "authorizationUrl")?,
            token_url: or_block(None, block.token_url, "tokenUrl")?,
            registration_url: or_block(None, block.registration_url, "registrationUrl")?,
            resource: or_block(self.resource, block.resource, "resource")?,
            audience: or_block(None, Some(block.audiences.join(" ")), "audiences")?,
        };
        if options.client_secret.is_some() && options.client_id.is_none() {
            return Err(Failure::usage("a client's secret is given without its id")
                .help("pass --client-id, or set `clientId` in the entry's `oauth` block"));
        }
        Ok((options, port))
    }
}

fn expand(text: &str, key: &str) -> Result<String, Failure> {
    Endpoint::expand_variables(text, &format!("oauth.{key}"))
        .map_err(|error| Failure::usage(error.message()).help(error.help().unwrap_or_default()))
}

/// The error leaves the name out, in case the secret itself was typed in its place.
fn read_secret(variable: &str) -> Result<String, Failure> {
    let secret = std::env::var(variable).ok().map(|secret| secret.trim().to_owned());
    secret.filter(|secret| !secret.is_empty()).ok_or_else(|| {
        Failure::usage("the variable that --client-secret-env names is not set")
            .help("export the secret, and pass the variable's name without a `$`")
    })
}

fn metadata_url(text: &str) -> Result<String, &'static str> {
    let is_document = |url: Url| {
        url.scheme() == "https" && url.path() != "/" && url.username().is_empty() && url.fragment().is_none()
    };
    Url::parse(text).is_ok_and(is_document).then(|| text.to_owned()).ok_or("expected an https URL with a path")
}
