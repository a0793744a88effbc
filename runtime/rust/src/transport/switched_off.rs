//! Takes the place of a transport whose Cargo feature is off, so that the code that connects needs no `cfg`.
//!
//! These types have no values. All that they can do is refuse to connect, and name the feature to turn on.

use std::process::ExitStatus;

use rmcp::{
    RoleClient,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};

use crate::{
    ErrorKind,
    endpoint::{HttpEndpoint, StdioEndpoint},
    fault::Fault,
};

pub(crate) enum NoTransport {}
pub(crate) type HttpTransport = NoTransport;
pub(crate) type StdioTransport = NoTransport;

impl NoTransport {
    pub const INPUT_CLOSED: &str = "the server has closed its input";

    pub fn new(_server: &str, _endpoint: &HttpEndpoint) -> Result<Self, Fault> {
        Err(needs_feature("http", "is at a URL"))
    }

    pub fn spawn(_endpoint: &StdioEndpoint) -> Result<(Self, Process), Fault> {
        Err(needs_feature("stdio", "is a command"))
    }
}

fn needs_feature(feature: &str, place: &str) -> Fault {
    let message = format!("the server {place}, but this program was built without the Cargo feature `{feature}`");
    Fault::fatal(ErrorKind::Unreachable, message)
        .with_help(format!("add \"{feature}\" to the `features` of the client's crate in your Cargo.toml"))
}

impl Transport<RoleClient> for NoTransport {
    type Error = Fault;

    fn send(&mut self, _: ClientJsonRpcMessage) -> impl Future<Output = Result<(), Fault>> + Send + 'static {
        std::future::pending()
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        match *self {}
    }

    async fn close(&mut self) -> Result<(), Fault> {
        match *self {}
    }
}

#[derive(Clone)]
pub(crate) enum Process {}

impl Process {
    pub fn stderr_tail(&self) -> String {
        match *self {}
    }

    pub async fn stop(&self) {
        match *self {}
    }

    pub async fn exit_status(&self) -> Option<ExitStatus> {
        match *self {}
    }
}
