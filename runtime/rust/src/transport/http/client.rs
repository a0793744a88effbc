//! Builds and sends the HTTP requests of one connection.

use std::sync::Mutex;

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{
    Method, RequestBuilder, Response, StatusCode, Url,
    header::{self, HeaderMap, HeaderName, HeaderValue},
};
use serde_json::Value;

use crate::{
    ErrorKind,
    auth::{Authorizer, Refused},
    endpoint::HttpEndpoint,
    fault::Fault,
    lock,
    transport::{MAX_MESSAGE_BYTES, TOO_LARGE, network},
};

const SESSION_ID: &str = "mcp-session-id";
const PROTOCOL_VERSION: &str = "mcp-protocol-version";

pub(super) struct Client {
    pub authorizer: Authorizer,
    http: reqwest::Client,
    url: Url,
    /// The endpoint's headers, and the tenant's. They are added to each request, since `http` may be shared.
    headers: HeaderMap,
    /// The headers that every request carries after `initialize`: the protocol revision, and the session's id.
    session: Mutex<HeaderMap>,
}

impl Client {
    pub fn new(server: &str, endpoint: &HttpEndpoint) -> Result<Self, Fault> {
        let url = endpoint.parsed_url()?;
        Ok(Self {
            headers: user_headers(&endpoint.headers)?,
            http: endpoint.pool.client(&url, endpoint.is_for_tenant)?,
            authorizer: Authorizer::new(server, &url, endpoint),
            url,
            session: Mutex::default(),
        })
    }

    pub fn request(&self, method: Method) -> RequestBuilder {
        self.http.request(method, self.url.clone()).headers(lock(&self.session).clone())
    }

    pub async fn post(&self, message: &Value, param_headers: &[(String, String)]) -> Result<Response, Fault> {
        self.post_with(message, param_headers, &[]).await
    }

    /// Posts a message with `call_headers`, which its caller set for it alone.
    pub async fn post_with(
        &self,
        message: &Value,
        param_headers: &[(String, String)],
        call_headers: &[(String, String)],
    ) -> Result<Response, Fault> {
        let request = self.request(Method::POST).headers(user_headers(call_headers)?);
        let mut request = request.header(header::ACCEPT, "application/json, text/event-stream").json(message);
        let params = &message["params"];
        if let Some(version) = params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str() {
            let standard = [
                ("mcp-method", message["method"].as_str()),
                ("mcp-name", ["name", "uri", "taskId"].into_iter().find_map(|key| params[key].as_str())),
            ];
            let standard = standard.into_iter().filter_map(|(name, value)| Some((name, value?)));
            for (name, value) in
                standard.chain(param_headers.iter().map(|(name, value)| (name.as_str(), value.as_str())))
            {
                request = request.header(name, header_text(value));
            }
            request = request.header(PROTOCOL_VERSION, version);
        }
        self.send(request).await
    }

    /// Sends a request with the current token. After a 401 the request has not run, so it is sent once more if a
    /// different token can be had.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, Fault> {
        let token = self.authorizer.token(None).await?;
        let spare = request.try_clone();
        let response = self.send_with(request, token.as_deref()).await?;
        let Some(spare) = spare.filter(|_| response.status() == StatusCode::UNAUTHORIZED) else { return Ok(response) };
        match self.authorizer.token(Some(Refused(token.clone()))).await? {
            Some(fresh) if token.as_ref() != Some(&fresh) => self.send_with(spare, Some(&fresh)).await,
            _ => Ok(response),
        }
    }

    async fn send_with(&self, mut request: RequestBuilder, token: Option<&str>) -> Result<Response, Fault> {
        if let Some(token) = token {
            if HeaderValue::from_str(token).is_err() {
                return Err(Fault::fatal(ErrorKind::Auth, "the token has a character that HTTP does not allow"));
            }
            request = request.bearer_auth(token);
        }
        let mut request = request.build().map_err(lost)?;
        for (name, value) in &self.headers {
            request.headers_mut().entry(name).or_insert_with(|| value.clone());
        }
        self.http
            .execute(request)
            .await
            .map_err(|error| if error.is_connect() { network::connect_failure(&self.url, error) } else { lost(error) })
    }

    pub fn start_session(&self, response: &Response) {
        if let Some(id) = response.headers().get(SESSION_ID) {
            let mut id = id.clone();
            id.set_sensitive(true);
            lock(&self.session).insert(SESSION_ID, id);
        }
    }

    pub fn set_version(&self, version: Option<&str>) {
        if let Some(version) = version.and_then(|version| HeaderValue::from_str(version).ok()) {
            lock(&self.session).insert(PROTOCOL_VERSION, version);
        }
    }

    pub fn has_session(&self) -> bool {
        lock(&self.session).contains_key(SESSION_ID)
    }

    pub fn was_initialized(&self) -> bool {
        lock(&self.session).contains_key(PROTOCOL_VERSION)
    }
}

pub(super) async fn read_body(mut response: Response) -> Result<String, Fault> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(lost)? {
        if body.len() + chunk.len() > MAX_MESSAGE_BYTES {
            return Err(Fault::fatal(ErrorKind::Protocol, TOO_LARGE));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(String::from_utf8_lossy(&body).into_owned())
}

fn lost(error: reqwest::Error) -> Fault {
    Fault::may_have_run(format!("the connection failed before the reply came: {}", network::root_cause(error)))
}

fn user_headers(headers: &[(String, String)]) -> Result<HeaderMap, Fault> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let invalid = |part: &str| {
            Fault::fatal(ErrorKind::Unreachable, format!("the header {name:?} has a {part} that HTTP does not allow"))
        };
        let mut value = HeaderValue::from_str(value.trim()).map_err(|_| invalid("value"))?;
        value.set_sensitive(true);
        map.insert(HeaderName::try_from(name).map_err(|_| invalid("name"))?, value);
    }
    Ok(map)
}

/// The text as a header's value. If a header can't carry it unchanged, MCP has it written as `=?base64?...?=`.
fn header_text(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    if is_plain { text.to_owned() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) }
}
