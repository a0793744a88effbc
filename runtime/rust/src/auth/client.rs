//! The OAuth client that a login acts as: how it is registered, and how it proves who it is.

use reqwest::{RequestBuilder, Url, header::CONTENT_TYPE};
use rmcp::transport::auth::AuthorizationMetadata;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    failed,
    http::{Follow, Http},
    token::refusal,
};
use crate::Error;

const CLIENT_NAME: &str = "toolbind";
const OWN_CLIENT: &str = "register a client with the provider, and pass --client-id ID with --port PORT for the \
                          redirect http://127.0.0.1:PORT/callback, or with --redirect-uri URI for another";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Client {
    pub id: String,
    pub secret: Option<String>,
    pub redirect_uri: String,
    /// True if the user supplied the client, false if toolbind registered it.
    pub is_given: bool,
    /// The way that the registration named, or that worked at the login. Earlier releases stored none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<Method>,
}

/// How a client's id and secret are sent to the token endpoint.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Method {
    /// In the `Authorization` header, each URL-encoded as RFC 6749 says.
    ClientSecretBasic,
    /// In that header without the encoding, as the official client sends them. Some providers take only this.
    UnencodedBasic,
    ClientSecretPost,
    /// The id alone.
    None,
}

impl Client {
    /// Registers a new client (RFC 7591).
    pub async fn register(
        http: &Http,
        authority: &AuthorizationMetadata,
        redirect_uri: &str,
        scopes: &[String],
    ) -> Result<Self, Error> {
        let Some(Ok(url)) = authority.registration_endpoint.as_deref().map(Url::parse) else {
            return Err(failed("the provider does not let clients register themselves").with_help(OWN_CLIENT));
        };
        let mut request = json!({
            "client_name": CLIENT_NAME,
            "redirect_uris": [redirect_uri],
            "grant_types": ["authorization_code", "refresh_token"],
            "token_endpoint_auth_method": Method::None,
            "response_types": ["code"],
            "application_type": "native",
        });
        if !scopes.is_empty() {
            request["scope"] = scopes.join(" ").into();
        }
        let mut reply = http.send(&url, Follow::Registration, |http, url| http.post(url).json(&request)).await?;
        let listed = listed_methods(authority);
        if reply.status.is_client_error() && !listed.is_empty() && !listed.contains(&Method::None) {
            // The provider may take only clients that have a secret.
            request["token_endpoint_auth_method"] = json!(listed[0]);
            reply = http.send(&url, Follow::Registration, |http, url| http.post(url).json(&request)).await?;
        }
        let answer = reply.json();
        let text = |key: &str| answer[key].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let Some(id) = text("client_id").filter(|_| reply.status.is_success()) else {
            let help = if answer["error"] == "invalid_redirect_uri" {
                format!("try --redirect-uri http://localhost/callback, or {OWN_CLIENT}")
            } else {
                OWN_CLIENT.to_owned()
            };
            return Err(refusal("the provider registered no client", reply.status, &answer).with_help(help));
        };
        let method = Method::deserialize(&answer["token_endpoint_auth_method"]).ok();
        let method = method.filter(|method| listed.is_empty() || listed.contains(method));
        Ok(Self { id, secret: text("client_secret"), redirect_uri: redirect_uri.to_owned(), is_given: false, method })
    }

    /// The way to try first at a login.
    pub fn preferred_method(&self, authority: &AuthorizationMetadata) -> Method {
        let listed = listed_methods(authority);
        let ranked = [Method::ClientSecretBasic, Method::ClientSecretPost, Method::None];
        let best = ranked.into_iter().find(|method| listed.contains(method));
        if self.secret.is_none() { Method::None } else { self.method.or(best).unwrap_or(Method::ClientSecretBasic) }
    }

    /// The way that worked at the login. Earlier releases did not store it, but they never left a secret out.
    pub fn proven_method(&self, authority: &AuthorizationMetadata) -> Method {
        match self.preferred_method(authority) {
            Method::None if self.method.is_none() && self.secret.is_some() => Method::ClientSecretBasic,
            method => method,
        }
    }

    /// The ways to try after `first` was refused. A provider lists those of all its clients, and not this one's.
    pub fn other_methods(&self, first: Method) -> Vec<Method> {
        let Some(secret) = &self.secret else { return Vec::new() };
        let needs_encoding = encoded(&self.id) != self.id || encoded(secret) != *secret;
        let all = [Method::ClientSecretPost, Method::ClientSecretBasic, Method::UnencodedBasic, Method::None];
        all.into_iter().filter(|it| *it != first && (needs_encoding || *it != Method::UnencodedBasic)).collect()
    }

    /// Adds a form, and the client's credentials, to a request.
    pub fn sign(&self, request: RequestBuilder, method: Method, fields: &[(&str, &str)]) -> RequestBuilder {
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.extend_pairs(fields);
        let request = match (method, &self.secret) {
            (Method::ClientSecretBasic, Some(secret)) => request.basic_auth(encoded(&self.id), Some(encoded(secret))),
            (Method::UnencodedBasic, Some(secret)) => request.basic_auth(&self.id, Some(secret)),
            (Method::ClientSecretPost, Some(secret)) => {
                form.append_pair("client_id", &self.id).append_pair("client_secret", secret);
                request
            }
            _ => {
                form.append_pair("client_id", &self.id);
                request
            }
        };
        request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form.finish())
    }
}

fn listed_methods(authority: &AuthorizationMetadata) -> Vec<Method> {
    let listed = authority.additional_fields.get("token_endpoint_auth_methods_supported").and_then(Value::as_array);
    listed.into_iter().flatten().filter_map(|method| Method::deserialize(method).ok()).collect()
}

fn encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
