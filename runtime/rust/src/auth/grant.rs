//! A grant is what a login stores: the client, the scopes and the tokens. This module also renews and revokes it.

use std::time::{Duration, SystemTime};

use reqwest::{Url, header::CONTENT_TYPE, redirect};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, CredentialStore, InMemoryCredentialStore,
    OAuthClientConfig, OAuthTokenResponse, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::endpoint::Secrets;

/// A token is renewed this long before it expires, or at half its lifetime if that is later.
const MARGIN_SECS: u64 = 30;
const REVOKE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Grant {
    pub url: String,
    /// Random, and new at each login. The files of earlier releases have none.
    #[serde(default)]
    pub login_id: u32,
    /// What the server calls itself in token requests (RFC 8707).
    pub resource: String,
    /// The `WWW-Authenticate` header that discovery started from.
    pub challenge: Option<String>,
    pub authority: AuthorizationMetadata,
    pub client: Client,
    /// The scopes that the login asked for.
    pub scopes: Vec<String>,
    /// `None` once the tokens are revoked. The next login still reuses the client and the scopes.
    pub tokens: Option<Tokens>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Client {
    pub id: String,
    pub secret: Option<String>,
    pub redirect_uri: String,
    /// True if the user supplied the client, false if toolbind registered it.
    pub is_given: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tokens {
    pub access_token: String,
    pub refresh_token: Option<String>,
    expires_in: Option<u64>,
    #[serde(default = "now")]
    received_at: u64,
}

impl Tokens {
    pub fn from_response(response: &OAuthTokenResponse) -> Result<Self, AuthError> {
        let response = json!(response);
        match response["token_type"].as_str() {
            Some("bearer") => Self::deserialize(&response).map_err(|_| AuthError::AuthorizationRequired),
            other => Err(AuthError::InvalidTokenType(other.unwrap_or_default().to_owned())),
        }
    }

    pub fn is_due(&self) -> bool {
        self.expires_in.is_some_and(|life| self.age() >= life - MARGIN_SECS.min(life / 2))
    }

    pub fn has_expired(&self) -> bool {
        self.expires_in.is_some_and(|life| self.age() >= life)
    }

    fn age(&self) -> u64 {
        now().saturating_sub(self.received_at)
    }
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

    /// Gets new tokens from the authorisation server that issued `old`. `None` if it rejects the refresh token.
    pub async fn refresh(&self, old: &Tokens) -> Result<Option<Tokens>, AuthError> {
        let mut manager = manager(&self.url).await?;
        if self.resource != self.url {
            // The server's resource name differs from its URL, and rmcp can learn that name only by running discovery.
            manager.resolve_metadata_from_challenge(self.challenge.as_deref()).await?;
        }
        manager.set_metadata(self.authority.clone());
        let mut config = OAuthClientConfig::new(&self.client.id, &self.client.redirect_uri);
        config.client_secret.clone_from(&self.client.secret);
        manager.configure_client(config)?;

        let response =
            json!({"access_token": old.access_token, "token_type": "bearer", "refresh_token": old.refresh_token});
        let credentials =
            StoredCredentials::new(self.client.id.clone(), serde_json::from_value(response).ok(), Vec::new(), None);
        let store = InMemoryCredentialStore::new();
        store.save(credentials.with_issuer(Some(issuer(&self.authority).to_owned()))).await?;
        manager.set_credential_store(store);
        match manager.refresh_token().await {
            Ok(response) => Tokens::from_response(&response).map(Some),
            Err(AuthError::TokenRefreshRejected(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Asks the authorisation server to revoke the grant (RFC 7009), if its revocation endpoint has the same origin as
    /// its token endpoint.
    pub async fn revoke(&self) -> Option<()> {
        let tokens = self.tokens.as_ref()?;
        let endpoint = Url::parse(self.authority.additional_fields.get("revocation_endpoint")?.as_str()?).ok()?;
        if endpoint.origin() != Url::parse(&self.authority.token_endpoint).ok()?.origin() {
            return None;
        }
        let http =
            reqwest::Client::builder().redirect(redirect::Policy::none()).timeout(REVOKE_TIMEOUT).build().ok()?;
        let mut request = http.post(endpoint).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let mut form = form_urlencoded::Serializer::new(String::new())
            .append_pair("token", tokens.refresh_token.as_ref().unwrap_or(&tokens.access_token))
            .append_pair("client_id", &self.client.id)
            .finish();
        if let Some(secret) = &self.client.secret {
            let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
            let methods = self.authority.additional_fields.get("token_endpoint_auth_methods_supported");
            if methods.and_then(Value::as_array).is_none_or(|methods| methods.contains(&"client_secret_basic".into())) {
                request = request.basic_auth(encoded(&self.client.id), Some(encoded(secret)));
            } else {
                form = format!("{form}&client_secret={}", encoded(secret));
            }
        }
        request.body(form).send().await.ok()?.status().is_success().then_some(())
    }
}

/// An OAuth client that may reach private addresses, since a company's servers often have them, but not link-local
/// ones.
pub(super) async fn manager(url: &str) -> Result<AuthorizationManager, AuthError> {
    AuthorizationManager::new_allowing_private_addresses(url).await
}

/// Identifies an authorisation server: its issuer, or else its token endpoint.
pub(super) fn issuer(authority: &AuthorizationMetadata) -> &str {
    authority.issuer.as_ref().unwrap_or(&authority.token_endpoint)
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
