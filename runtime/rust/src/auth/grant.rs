//! A grant is what a login stores: the client, the scopes and the tokens. This module gets, renews and revokes them.

use std::time::Duration;

use reqwest::Url;
use rmcp::transport::auth::AuthorizationMetadata;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{
    client::{Client, Method},
    failed,
    http::{Follow, Http, Reply},
    token::{TokenReply, Tokens},
};
use crate::{Error, endpoint::Secrets};

const REVOKE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Grant {
    pub url: String,
    /// Random, and new at each login. The files of earlier releases have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub login_id: Option<u32>,
    /// What the server calls itself in token requests (RFC 8707).
    pub resource: String,
    /// What some providers take in place of `resource`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audience: Option<String>,
    /// The `WWW-Authenticate` header that discovery started from.
    pub challenge: Option<String>,
    pub authority: AuthorizationMetadata,
    pub client: Client,
    /// The `User-Agent` header of the server's entry, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_agent: Option<String>,
    /// The scopes that the login asked for.
    pub scopes: Vec<String>,
    /// `None` once the tokens are revoked. The next login still reuses the client and the scopes.
    pub tokens: Option<Tokens>,
}

impl Grant {
    /// Names this login by what a refresh does not change.
    pub fn account(&self) -> String {
        let lasting = json!([self.login_id, self.url, self.client.id, self.client.redirect_uri, self.scopes]);
        format!("{:x}", Sha256::digest(lasting.to_string()))
    }

    /// Whether the login is unusable: it has no tokens, or an expired one that can't be renewed.
    pub fn is_over(&self) -> bool {
        self.tokens.as_ref().is_none_or(|tokens| tokens.refresh_token.is_none() && tokens.has_expired())
    }

    pub fn note_secrets(&self, secrets: &Secrets) {
        let tokens = self.tokens.iter().flat_map(|it| [&it.access_token].into_iter().chain(&it.refresh_token));
        tokens.chain(&self.client.secret).for_each(|secret| secrets.note_token(secret));
    }

    /// Trades a code for tokens, and notes which way of sending the client's secret worked.
    pub async fn redeem(&mut self, code: &str, verifier: &str) -> Result<(), Error> {
        let fields = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", verifier),
            ("redirect_uri", self.client.redirect_uri.as_str()),
        ];
        let mut method = self.client.preferred_method(&self.authority);
        let mut reply = self.ask_for_tokens(method, &fields).await?;
        if reply.refuses_client() {
            for other in self.client.other_methods(method) {
                let next = self.ask_for_tokens(other, &fields).await?;
                if !next.refuses_client() {
                    // If no way works, report the first refusal: it is for the way that should have worked.
                    if next.tokens().is_ok() {
                        (method, reply) = (other, next);
                    }
                    break;
                }
            }
        }
        self.tokens = Some(reply.tokens()?);
        self.client.method = Some(method);
        Ok(())
    }

    /// Gets new tokens from the authorisation server that issued `old`. `None` if it rejects the refresh token.
    pub async fn refresh(&self, old: &Tokens) -> Result<Option<Tokens>, Error> {
        let token = old.refresh_token.as_deref().unwrap_or_default();
        let fields = [("grant_type", "refresh_token"), ("refresh_token", token)];
        let reply = self.ask_for_tokens(self.client.proven_method(&self.authority), &fields).await?;
        if reply.code() == Some("invalid_grant") {
            return Ok(None);
        }
        let mut tokens = reply.tokens()?;
        // A provider that does not rotate its refresh tokens sends none.
        tokens.refresh_token = tokens.refresh_token.or_else(|| old.refresh_token.clone());
        Ok(Some(tokens))
    }

    /// Asks the authorisation server to revoke the grant (RFC 7009), if its revocation endpoint has the same origin as
    /// its token endpoint.
    pub async fn revoke(&self) -> Option<()> {
        let tokens = self.tokens.as_ref()?;
        let endpoint = self.authority.additional_fields.get("revocation_endpoint")?.as_str()?;
        if Url::parse(endpoint).ok()?.origin() != Url::parse(&self.authority.token_endpoint).ok()?.origin() {
            return None;
        }
        let method = self.client.proven_method(&self.authority);
        let mut fields = vec![("token", tokens.refresh_token.as_deref().unwrap_or(&tokens.access_token))];
        if matches!(method, Method::ClientSecretBasic | Method::UnencodedBasic) {
            // Some revocation endpoints look for the client's id only in the form.
            fields.push(("client_id", &self.client.id));
        }
        let reply = tokio::time::timeout(REVOKE_TIMEOUT, self.post(endpoint, method, &fields)).await.ok()?.ok()?;
        reply.status.is_success().then_some(())
    }

    async fn ask_for_tokens(&self, method: Method, fields: &[(&str, &str)]) -> Result<TokenReply, Error> {
        let mut fields = fields.to_vec();
        fields.push(("resource", &self.resource));
        fields.extend(self.audience.as_deref().map(|audience| ("audience", audience)));
        Ok(TokenReply::of(&self.post(&self.authority.token_endpoint, method, &fields).await?))
    }

    async fn post(&self, endpoint: &str, method: Method, fields: &[(&str, &str)]) -> Result<Reply, Error> {
        let (Ok(server), Ok(endpoint)) = (Url::parse(&self.url), Url::parse(endpoint)) else {
            return Err(failed("the stored login has a URL that is not valid"));
        };
        let http = Http::new(&server, self.user_agent.clone());
        http.send(&endpoint, Follow::Credentials, |http, url| self.client.sign(http.post(url), method, fields)).await
    }
}

/// Identifies an authorisation server: its issuer, or else its token endpoint.
pub(super) fn issuer(authority: &AuthorizationMetadata) -> &str {
    authority.issuer.as_ref().unwrap_or(&authority.token_endpoint)
}
