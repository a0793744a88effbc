//! Serves an MCP server over Streamable HTTP or stdio.

mod activity;
mod connections;

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use axum::Router;
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{RoleServer, ServerHandler, Service, ServiceExt};
use tokio::net::TcpListener;

use crate::Error;

const PATH: &str = "/mcp";

/// Reads an address: `HOST:PORT`, or a bare port on loopback.
pub fn parse_address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.strip_prefix(':').unwrap_or(text).parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let addresses = text.to_socket_addrs().ok();
    addresses
        .and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6))
        .ok_or_else(|| "expected a port or HOST:PORT, such as 8080 or 127.0.0.1:8080".to_owned())
}

/// A bound port that is not yet being served.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    /// Binds `address`. Port 0 picks a free port.
    pub async fn bind(address: SocketAddr) -> Result<Self, Error> {
        let failed = |error| {
            Error::invalid(format!("can't listen on {address}: {error}"))
                .with_help("give --http another address; port 0 picks a free port")
        };
        let socket = TcpListener::bind(address).await.map_err(failed)?;
        let address = socket.local_addr().map_err(failed)?;
        Ok(Self { socket, address })
    }

    /// The URL that it will serve.
    pub fn url(&self) -> String {
        format!("http://{}{PATH}", self.address)
    }

    pub(super) fn is_loopback(&self) -> bool {
        self.address.ip().is_loopback()
    }

    /// Serves until the future is dropped. Each session or stateless request gets its own handler.
    pub async fn serve<H: ServerHandler>(self, handler: impl Fn() -> H + Send + Sync + 'static) -> Result<(), Error> {
        let routes = route(self.config(&[]), handler);
        self.serve_until(routes, std::future::pending()).await
    }

    /// After `shutdown` it takes no more connections, and returns once the requests under way are answered.
    pub(super) async fn serve_until(
        self,
        routes: Router,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> Result<(), Error> {
        connections::serve(self.socket, routes, shutdown).await;
        Ok(())
    }

    /// Accepts only loopback names, the bound address and `other_hosts` in `Host` and `Origin`. That keeps other sites'
    /// web pages from reaching the server, even by DNS rebinding.
    pub(super) fn config(&self, other_hosts: &[String]) -> StreamableHttpServerConfig {
        let bound = match self.address {
            SocketAddr::V4(address) => address.ip().to_string(),
            SocketAddr::V6(address) => format!("[{}]", address.ip()),
        };
        let own = ["localhost", "127.0.0.1", "[::1]", &bound].map(str::to_owned);
        let hosts = own.iter().chain(other_hosts);
        let origins = hosts.clone().flat_map(|host| ["http", "https"].map(|scheme| format!("{scheme}://{host}:*")));
        StreamableHttpServerConfig::default().with_allowed_hosts(hosts).with_allowed_origins(origins)
    }
}

/// The MCP endpoint.
pub(super) fn route<H: ServerHandler>(
    config: StreamableHttpServerConfig,
    handler: impl Fn() -> H + Send + Sync + 'static,
) -> Router {
    let sessions = Arc::new(LocalSessionManager::default());
    Router::new().route_service(PATH, StreamableHttpService::new(move || Ok(handler()), sessions, config))
}

/// Serves one client, until it closes standard input.
pub async fn serve_stdio(handler: impl ServerHandler) -> Result<(), Error> {
    serve_one(handler, AsyncRwTransport::new(tokio::io::stdin(), tokio::io::stdout())).await
}

/// Serves the client at the other end of `transport`, until it leaves.
pub(super) async fn serve_one(
    handler: impl Service<RoleServer>,
    transport: impl Transport<RoleServer> + 'static,
) -> Result<(), Error> {
    match handler.serve(transport).await {
        Ok(session) => {
            session.waiting().await.map(drop).map_err(|error| Error::other(format!("the server stopped: {error}")))
        }
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(Error::invalid(format!("no MCP session was opened: {error}"))
            .with_help("start this command from an MCP client, or add --http PORT")),
    }
}
