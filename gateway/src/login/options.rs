//! Combines what the user asks for with the entry's `oauth` block.

use toolbind_project::ServerEntry;
use toolbind_project::hosts::oauth::{OAuthBlock, OAuthSettings};
use toolbind_runtime::{Endpoint, LoginOptions};

use crate::Error;

/// What the user asks for. Each value wins over the block's, and is taken as it is.
#[derive(Default)]
pub struct LoginFlags {
    /// The scopes to ask for. One string may hold several.
    pub scopes: Vec<String>,
    /// A client that was registered beforehand.
    pub client_id: Option<String>,
    /// That client's secret.
    pub client_secret: Option<String>,
    /// The URL of a client metadata document.
    pub client_metadata_url: Option<String>,
    /// The port to listen on.
    pub port: Option<u16>,
    /// Where the browser is sent back to.
    pub redirect_uri: Option<String>,
    /// The only issuer to accept.
    pub issuer: Option<String>,
    /// What the provider calls the server.
    pub resource: Option<String>,
}

/// How to log in to one server.
#[non_exhaustive]
pub struct LoginPlan {
    /// Its `redirect_uri` is empty if nobody chose one, and may still lack a port.
    pub options: LoginOptions,
    /// The port to listen on, if one was chosen.
    pub port: Option<u16>,
    /// A warning for each key of the block that has no effect.
    pub warnings: Vec<String>,
}

impl LoginPlan {
    /// Reads the block of `entry`, and expands the variables in those of its values that no flag replaces.
    pub fn new(entry: &ServerEntry, flags: LoginFlags) -> Result<Self, Error> {
        let written = OAuthBlock::of(entry)?;
        let warnings = written.warnings(&entry.name);
        let off = written.is_off.then(|| "whose `oauth` is false".to_owned());
        if let Some(problem) = off.or(written.problem) {
            let help = format!("change the entry, or log in without it: toolbind login {} --url URL", entry.name);
            return Err(Error::invalid(format!("the config has a server `{}` {problem}", entry.name)).with_help(help));
        }
        let block = written.settings;
        // The block's secret and redirect belong to the block's client.
        let is_other_client = flags.client_metadata_url.is_some()
            || (flags.client_id.is_some() && block.client_id.is_some() && flags.client_id != block.client_id);
        let client = if is_other_client { OAuthSettings::default() } else { block.clone() };
        let (redirect_uri, port) = match (flags.redirect_uri, flags.port) {
            (None, None) => (either(None, client.redirect_uri, "redirectUri")?, client.callback_port),
            given => given,
        };
        let scopes = (!flags.scopes.is_empty()).then(|| flags.scopes.join(" "));
        let scopes = either(scopes, Some(block.scopes.join(" ")), "scopes")?.unwrap_or_default();
        let options = LoginOptions {
            redirect_uri: redirect_uri.unwrap_or_default(),
            scopes: scopes.split_whitespace().map(str::to_owned).collect(),
            client_id: either(flags.client_id, client.client_id, "clientId")?,
            client_secret: either(flags.client_secret, client.client_secret, "clientSecret")?,
            client_metadata_url: either(flags.client_metadata_url, client.client_metadata_url, "clientMetadataUrl")?,
            issuer: either(flags.issuer, block.issuer, "issuer")?,
            auth_server_metadata_url: either(None, block.auth_server_metadata_url, "authServerMetadataUrl")?,
            authorization_url: either(None, block.authorization_url, "authorizationUrl")?,
            token_url: either(None, block.token_url, "tokenUrl")?,
            registration_url: either(None, block.registration_url, "registrationUrl")?,
            resource: either(flags.resource, block.resource, "resource")?,
            audience: either(None, Some(block.audiences.join(" ")), "audiences")?,
        };
        if options.client_secret.is_some() && options.client_id.is_none() {
            return Err(Error::invalid("a client's secret is given without its id")
                .with_help("pass --client-id, or set `clientId` in the entry's `oauth` block"));
        }
        Ok(Self { options, port, warnings })
    }
}

/// The flag's value or else the block's, unless that is empty.
fn either(flag: Option<String>, written: Option<String>, key: &str) -> Result<Option<String>, Error> {
    let (None, Some(text)) = (&flag, written) else { return Ok(flag) };
    let text = Endpoint::expand_variables(&text, &format!("oauth.{key}"))
        .map_err(|error| error.help().into_iter().fold(Error::invalid(error.message()), Error::with_help))?;
    Ok(Some(text).filter(|text| !text.is_empty()))
}
