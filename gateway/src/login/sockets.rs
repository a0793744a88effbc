//! Opens the port that a redirect URI names.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use tokio::net::TcpListener;
use url::{Host, Position, Url};

use crate::Error;

const DEFAULT_URI: &str = "http://127.0.0.1/callback";

/// Where the browser's redirect arrives.
#[non_exhaustive]
pub struct RedirectSockets {
    /// The URI to give the provider. Apart from an added port it is as it was written, since providers compare it as
    /// text.
    pub uri: String,
    /// Empty if the redirect does not come to this machine, so that the user must paste it.
    pub sockets: Vec<TcpListener>,
}

impl RedirectSockets {
    /// Listens if `uri` is on this machine: at its own port, or else at `port`, or else at a free one. For any other
    /// URI it listens only if there is a `port`, to which the user forwards it. An empty `uri` is the default one.
    pub async fn bind(uri: &str, port: Option<u16>) -> Result<Self, Error> {
        let uri = if uri.is_empty() { DEFAULT_URI } else { uri };
        let url = Url::parse(uri).ok().filter(|url| url.fragment().is_none() && !url.cannot_be_a_base());
        let url = url.ok_or_else(|| {
            Error::invalid("the redirect is not a URI, or has a fragment")
                .with_help("write it like http://localhost:8976/callback")
        })?;
        let address = loopback_address(&url);
        if address.is_none() && url.scheme() == "http" {
            return Err(Error::invalid("the redirect would send the login's code to another machine without https")
                .with_help("use https, or `localhost`"));
        }
        let own_port = written_port(uri, &url);
        let port = if address.is_some() { own_port.or(port).or(Some(0)) } else { port };
        let Some(port) = port else { return Ok(Self { uri: uri.to_owned(), sockets: Vec::new() }) };
        let address = address.unwrap_or(Ipv4Addr::LOCALHOST.into());
        let failure = move |error: io::Error| cannot_listen((address, port).into(), &error);
        let socket = TcpListener::bind((address, port)).await.map_err(failure)?;
        let port = socket.local_addr().map_err(failure)?.port();
        let mut sockets = vec![socket];
        if url.host_str() == Some("localhost") {
            // A browser may take `localhost` for ::1. A machine without IPv6 is fine, but another program there is not.
            match TcpListener::bind((Ipv6Addr::LOCALHOST, port)).await {
                Err(error) if error.kind() == io::ErrorKind::AddrInUse => {
                    return Err(cannot_listen((Ipv6Addr::LOCALHOST, port).into(), &error));
                }
                socket => sockets.extend(socket),
            }
        }
        let with_port = || format!("{}:{port}{}", &url[..Position::AfterHost], &url[Position::BeforePath..]);
        let lacks_port = url.scheme() == "http" && own_port.is_none();
        Ok(Self { uri: if lacks_port { with_port() } else { uri.to_owned() }, sockets })
    }
}

/// The port that `uri` names. Parsing drops http's own port, 80, and no browser can be sent to port 0.
fn written_port(uri: &str, url: &Url) -> Option<u16> {
    let names_80 = uri.split(['/', '?']).nth(2).is_some_and(|authority| authority.ends_with(":80"));
    url.port().or(names_80.then_some(80)).filter(|port| *port != 0)
}

fn cannot_listen(address: SocketAddr, error: &io::Error) -> Error {
    Error::invalid(format!("can't listen on {address}: {error}"))
        .with_help("end the program that has the port, or give another --port or --redirect-uri")
}

/// The address to listen at, for an http URL on this machine.
fn loopback_address(url: &Url) -> Option<IpAddr> {
    let address: IpAddr = match url.host().filter(|_| url.scheme() == "http")? {
        Host::Domain(name) => (name == "localhost").then_some(Ipv4Addr::LOCALHOST)?.into(),
        Host::Ipv4(address) => address.into(),
        Host::Ipv6(address) => address.into(),
    };
    address.is_loopback().then_some(address)
}
