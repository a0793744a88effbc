//! Serves an MCP server over Streamable HTTP.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use axum::serve::ListenerExt;
use rmcp::ServerHandler;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;

use super::failure::Failure;

const PATH: &str = "/mcp";

/// Reads `--http`: `HOST:PORT`, or a bare port on loopback.
pub(super) fn parse_address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.strip_prefix(':').unwrap_or(text).parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let addresses = text.to_socket_addrs().ok();
    addresses
        .and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6))
        .ok_or_else(|| "expected a port or HOST:PORT, such as 8080 or 127.0.0.1:8080".to_owned())
}

/// A bound port that is not yet being served.
pub(super) struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    pub(super) async fn bind(address: SocketAddr) -> Result<Self, Failure> {
        let failure = |error| {
            Failure::usage(format!("can't listen on {address}: {error}"))
                .help("give --http another address; port 0 picks a free port")
        };
        let socket = TcpListener::bind(address).await.map_err(failure)?;
        let address = socket.local_addr().map_err(failure)?;
        Ok(Self { socket, address })
    }

    pub(super) fn url(&self) -> String {
        format!("http://{}{PATH}", self.address)
    }

    /// Serves until the future is dropped. Each session or stateless request gets its own handler.
    pub(super) async fn serve<H: ServerHandler>(
        self,
        handler: impl Fn() -> H + Send + Sync + 'static,
    ) -> Result<(), Failure> {
        let sessions = Arc::new(LocalSessionManager::default());
        let service = StreamableHttpService::new(move || Ok(handler()), sessions, self.config());
        // Replies are streamed in small writes, which Nagle's algorithm would hold back.
        let socket = self.socket.tap_io(|stream| drop(stream.set_nodelay(true)));
        axum::serve(socket, axum::Router::new().route_service(PATH, service))
            .await
            .map_err(|error| Failure::failed(format!("can't serve {}: {error}", self.address)))
    }

    /// Only loopback names and the bound address pass as `Host` or `Origin`, which keeps other
    /// sites' pages out, by DNS rebinding or otherwise.
    fn config(&self) -> StreamableHttpServerConfig {
        let bound = match self.address {
            SocketAddr::V4(address) => address.ip().to_string(),
            SocketAddr::V6(address) => format!("[{}]", address.ip()),
        };
        let hosts = ["localhost", "127.0.0.1", "[::1]", &bound];
        StreamableHttpServerConfig::default()
            .with_allowed_hosts(hosts)
            .with_allowed_origins(hosts.map(|host| format!("http://{host}:*")))
    }
}
