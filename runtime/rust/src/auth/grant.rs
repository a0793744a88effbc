//! What a login leaves behind, and how it is renewed and given back.

use std::time::{Duration, SystemTime};

use reqwest::{Url, header::CONTENT_TYPE, redirect};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, CredentialStore, InMemoryCredentialStore,
    OAuthClientConfig, OAuthTokenResponse, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::endpoint::Secrets;

/// A token is renewed this long before it expires, or halfway through a shorter life.
const MARGIN_SECS: u64 = 30;
const REVOKE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Grant {
    pub url: String,
    /// What the server calls itself in token requests (RFC 8707).
    pub resource: String,
    /// The `WWW-Authenticate` header that discovery started from.
    pub challenge: Option<String>,
    pub authority: AuthorizationMetadata,
    pub client: Client,
    /// What was asked for.
    pub scopes: Vec<String>,
    /// None once they are revoked. The rest still serves the next login.
    pub tokens: Option<Tokens>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Client {
    pub id: String,
    pub secret: Option<String>,
    pub redirect_uri: String,
    /// Whether the user named it. If not, toolbind registered it.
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
    pub fn note_secrets(&self, secrets: &Secrets) {
        let tokens = self.tokens.iter().flat_map(|it| [&it.access_token].into_iter().chain(&it.refresh_token));
        tokens.chain(&self.client.secret).for_each(|secret| secrets.note_token(secret));
    }

    /// New tokens, from the authorisation server that gave the old ones. None if it has ended the grant.
    pub async fn refresh(&self, old: &Tokens) -> Result<Option<Tokens>, AuthError> {
        let mut manager = manager(&self.url).await?;
        if self.resource != self.url {
            // rmcp learns another name for the resource only by discovery.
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

    /// Asks the authorisation server to end the grant (RFC 7009), if it offers that beside its token endpoint.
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

/// Private addresses are allowed, since a company's servers have them. Link-local ones are not.
pub(super) async fn manager(url: &str) -> Result<AuthorizationManager, AuthError> {
    AuthorizationManager::new_allowing_private_addresses(url).await
}

/// What tells one authorisation server from another.
pub(super) fn issuer(authority: &AuthorizationMetadata) -> &str {
    authority.issuer.as_ref().unwrap_or(&authority.token_endpoint)
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
