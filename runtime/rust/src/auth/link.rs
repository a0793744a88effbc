//! The link at which the user approves a login, and the answer that the browser brings back from it.

use reqwest::Url;
use rmcp::transport::auth::{AuthError, AuthorizationManager, InMemoryStateStore, OAuthClientConfig, StateStore};

use super::{
    failed,
    grant::Grant,
    token::{RESOURCE_HELP, SCOPE_HELP},
};
use crate::Error;

pub(super) struct Link {
    pub url: Url,
    /// The secret that proves to the token endpoint that we made this link (PKCE).
    pub verifier: String,
}

impl Link {
    /// rmcp makes the link's `state` and its PKCE pair. It sends no request for that.
    pub async fn new(grant: &Grant) -> Result<Self, AuthError> {
        let states = InMemoryStateStore::new();
        let mut manager = AuthorizationManager::new(grant.url.as_str()).await?;
        manager.set_state_store(states.clone());
        manager.set_metadata(grant.authority.clone());
        manager.configure_client(OAuthClientConfig::new(&grant.client.id, &grant.client.redirect_uri))?;
        let scopes: Vec<&str> = grant.scopes.iter().map(String::as_str).collect();
        let made = Url::parse(&manager.get_authorization_url(&scopes).await?)?;
        let state = states.load(&parameter(&made, "state").unwrap_or_default()).await?;
        let state = state.ok_or_else(|| AuthError::InternalError("the link's state was not kept".to_owned()))?;

        let mut url = made.clone();
        url.query_pairs_mut()
            .clear()
            .extend_pairs(made.query_pairs().filter(|(key, _)| key != "resource"))
            .append_pair("resource", &grant.resource)
            .extend_pairs(grant.audience.iter().map(|audience| ("audience", audience)));
        Ok(Self { url, verifier: state.pkce_verifier })
    }

    pub fn is_answered_by(&self, redirect: &Url) -> bool {
        parameter(redirect, "state") == parameter(&self.url, "state")
    }

    /// The code in `redirect`, the URL that the browser was sent back to.
    pub fn code(&self, redirect: &str, grant: &Grant) -> Result<String, Error> {
        let stray = || {
            failed("this is not the address that this login's link leads back to")
                .with_help("log in again, and paste the whole address that the browser ends at")
        };
        let url = Url::parse(redirect).ok().filter(|url| self.is_answered_by(url)).ok_or_else(stray)?;
        let error = parameter(&url, "error");
        check_sender(parameter(&url, "iss").as_deref(), grant, error.is_some())?;
        let Some(error) = error else { return parameter(&url, "code").ok_or_else(stray) };
        let help = match error.as_str() {
            "access_denied" => "log in again and approve; your organisation may have to allow the client first",
            "invalid_scope" => SCOPE_HELP,
            "invalid_target" | "invalid_resource" => RESOURCE_HELP,
            _ => {
                "check the client's id and redirect at the provider, and pass them with --client-id and --redirect-uri"
            }
        };
        Err(failed(format!("the login was refused: {error}"))
            .with_detail("reason", parameter(&url, "error_description").unwrap_or_default())
            .with_help(help))
    }
}

/// Checks that the answer is from the provider that the link leads to (RFC 9207). A code from another provider must
/// not be sent to this one.
fn check_sender(sender: Option<&str>, grant: &Grant, is_refusal: bool) -> Result<(), Error> {
    const HELP: &str =
        "log in again; if this goes on, tell the provider that its `iss` must be its metadata's `issuer`";
    let promise = grant.authority.additional_fields.get("authorization_response_iss_parameter_supported");
    match (sender, grant.authority.issuer.as_deref()) {
        (Some(sender), Some(issuer)) if sender != issuer => {
            Err(failed("issuer mismatch: the answer is from another authorisation server")
                .with_detail("expected", issuer)
                .with_detail("received", sender)
                .with_help(HELP))
        }
        (Some(sender), None) => Err(failed("the answer names an issuer, and none is known to compare it with")
            .with_detail("received", sender)
            .with_help("if that is the server's provider, log in again and pass it with --issuer")),
        (None, _) if !is_refusal && promise == Some(&true.into()) => {
            Err(failed("the answer is missing required issuer `iss`, which the provider says it sends").with_help(HELP))
        }
        _ => Ok(()),
    }
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}
