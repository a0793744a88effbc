//! `toolbind demo`: the example servers, and a tour that uses them.

mod tour;

use std::net::SocketAddr;

use clap::ValueEnum;
use rmcp::ServerHandler;
use toolbind_gateway::listener::{self, Listener};

use super::failure::{Failure, Status};
use super::terminal;

pub(super) const EXAMPLES: &str = "\
Examples:
  toolbind demo                    Generate from both servers, and run a script against them
  toolbind demo docs --http 8080   Serve http://127.0.0.1:8080/mcp
  toolbind -- toolbind demo rooms  Generate from `rooms` over stdio";

#[derive(clap::Args)]
pub(super) struct Args {
    /// Serve this example server, on standard input and output unless --http is given
    server: Option<Example>,
    /// Serve Streamable HTTP on HOST:PORT; a bare port means loopback, and port 0 a free port
    #[arg(long, value_name = "ADDR", requires = "server", value_parser = listener::parse_address)]
    http: Option<SocketAddr>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Example {
    /// Searches the manual of a maths library
    Docs,
    /// Controls the meeting rooms of a building
    Rooms,
}

pub(super) async fn run(args: Args) -> Result<Status, Failure> {
    match args.server {
        None => return tour::run().await,
        Some(Example::Docs) => serve(args.http, toolbind_examples::docs).await?,
        Some(Example::Rooms) => {
            serve(args.http, toolbind_examples::rooms_sessions(|line| terminal::tell(line))).await?
        }
    }
    Ok(Status::Done)
}

async fn serve<H: ServerHandler>(
    http: Option<SocketAddr>,
    handler: impl Fn() -> H + Send + Sync + 'static,
) -> Result<(), Failure> {
    if let Some(address) = http {
        let listener = Listener::bind(address).await?;
        terminal::tell(format_args!("listening on {}", listener.url()));
        return Ok(listener.serve(handler).await?);
    }
    Ok(listener::serve_stdio(handler()).await?)
}
