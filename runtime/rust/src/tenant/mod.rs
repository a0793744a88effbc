//! Calls on behalf of others: the headers that a handle adds, and the session that they lead to.

mod headers;
mod sessions;

use std::sync::Arc;

use serde_json::Value;

use self::{headers::Headers, sessions::Sessions};
pub(crate) use sessions::{Lease, SessionLimits};

use crate::{
    Error, QuestionKinds,
    connection::{Link, LiveConnection},
    endpoint::{Secrets, is_plain_header, names_a_secret, not_over_http},
    request::{self, Method, Options},
};

/// Whom a handle calls as. A client starts as the tenant with no headers, whose session is the client's own.
#[derive(Clone)]
pub(crate) struct Tenant {
    sessions: Arc<Sessions>,
    headers: Arc<Headers>,
    /// The client's secrets, and the values of `headers`.
    secrets: Arc<Secrets>,
}

impl Tenant {
    pub fn new(link: Arc<Link>, limits: SessionLimits) -> Self {
        Self { secrets: link.secrets.clone(), headers: Arc::default(), sessions: Sessions::new(link, limits) }
    }

    /// The tenant that also has this header, whatever its name.
    pub fn with_header(&self, name: &str, value: &str) -> Self {
        self.with(self.headers.with(name, value, true))
    }

    /// Adds the header of one call. It leads to another session if it is a credential, or if it replaces a header with
    /// which this session is opened, since the server may have tied the session to that value.
    pub fn with_call_header(&self, name: &str, value: &str) -> Self {
        let picks_session = names_a_secret(name)
            || self.headers.opens_session_with(name)
            || (self.sessions.own_link.has_header(name) && !is_plain_header(name));
        self.with(self.headers.with(name, value, picks_session))
    }

    fn with(&self, headers: Headers) -> Self {
        let secrets = self.sessions.own_link.secrets.with_headers(headers.all());
        Self { sessions: self.sessions.clone(), headers: Arc::new(headers), secrets }
    }

    pub fn server_name(&self) -> &str {
        &self.sessions.own_link.name
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Whether this is the client itself, and not one of its tenants.
    pub fn is_the_client(&self) -> bool {
        self.headers.session_key().is_none() && self.headers.check().is_ok()
    }

    pub fn check_headers(&self) -> Result<(), Error> {
        self.headers.check()
    }

    /// This tenant's session, which is not closed for idleness while the lease lasts. Nothing is sent yet.
    pub fn lease(&self) -> Result<Lease, Error> {
        self.headers.check()?;
        if !self.headers.is_empty() && !self.sessions.own_link.takes_headers() {
            return Err(not_over_http());
        }
        self.sessions.lease(&self.headers)
    }

    pub async fn send(&self, method: Method<'_>, options: &Options) -> Result<Value, Error> {
        let mut options = options.clone();
        options.extras.headers = self.headers.for_the_request();
        let lease = self.lease()?;
        request::send(lease.link(), method, options).await
    }

    pub fn live_connection(&self) -> Option<LiveConnection> {
        self.sessions.find(self.headers.session_key())?.live_connection()
    }

    /// How many times this tenant's session has been closed. The count lasts while the session has a lease.
    pub fn closes(&self) -> u64 {
        self.sessions.find(self.headers.session_key()).map_or(0, |link| link.closes())
    }

    pub fn offer_more_questions(&self, kinds: QuestionKinds) -> bool {
        self.sessions.offer_more_questions(kinds)
    }

    /// Ends this tenant's session or, for the client itself, all sessions.
    pub async fn close(&self) {
        if self.is_the_client() {
            self.sessions.close_all().await;
        } else if let (Some(key), Ok(())) = (self.headers.session_key(), self.headers.check()) {
            self.sessions.close(key).await;
        }
    }
}
