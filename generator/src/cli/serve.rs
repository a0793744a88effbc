//! `toolbind serve`: code mode for any MCP host.

use std::net::SocketAddr;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use toolbind_gateway::{Gateway, HttpListener, Options, StdioHost, listener};
use toolbind_project::ServerEntry;
use toolbind_sandbox::TimeZone;

use super::failure::{Failure, Status};
use super::script_flags::{ScriptFlags, seconds, switch};
use super::setting::Settings;
use super::signals::Interrupts;
use super::source::{DEFAULT_SDK, Source};
use super::terminal;

pub(super) const EXAMPLES: &str = "\
Examples:
  toolbind serve --config servers.json               For a host's config, over stdio
  toolbind serve --sdk generated --deny '*.delete_*'
  toolbind serve --config servers.json --ask-writes --yield-after 45
  toolbind serve --config servers.json --http 8000   Serve http://127.0.0.1:8000/mcp
  TOOLBIND_TOKEN=... toolbind serve --http 0.0.0.0:8000 --allow-host mcp.example.com";

const HEADING: &str = "HTTP";
const TOKEN_VARIABLE: &str = "TOOLBIND_TOKEN";
/// After a signal, how long a stdio host has to read the last answers.
const LAST_ANSWERS: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub(super) struct Args {
    /// How many scripts run at once; more wait their turn
    #[arg(long, value_name = "N", default_value_t = 16)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=u64::from(u16::MAX)))]
    max_scripts: usize,
    /// How many may wait, each for at most --timeout; more are refused
    #[arg(long, value_name = "N", default_value_t = 256)]
    max_queue: u16,
    #[command(flatten)]
    serve_flags: ServeFlags,
    #[command(flatten)]
    http: HttpFlags,
    #[command(flatten)]
    flags: ScriptFlags,
    #[command(flatten)]
    source: Source,
}

#[derive(clap::Args, Default)]
struct ServeFlags {
    /// Let `execute` return after this long with the output so far, while its run goes on
    /// [default: serve.yieldAfter of the config]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    yield_after: Option<f64>,
    /// Stop a server that has had no call for this long; its next call starts it again
    /// [default: serve.idleStop of the config]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    idle_stop: Option<f64>,
    /// Keep no catalogs or learned shapes on disk, and start every server at once [default: serve.cache of the config]
    #[arg(long)]
    no_cache: bool,
    /// Pass the host's roots, such as its open folders, on to the servers that ask; not over HTTP
    /// [default: serve.roots of the config]
    #[arg(long, conflicts_with = "address")]
    roots: bool,
}

#[derive(clap::Args)]
#[group(id = "http_options")]
struct HttpFlags {
    /// Serve Streamable HTTP on HOST:PORT; a bare port means loopback, port 0 a free port, and no ADDR port 8000
    #[arg(long = "http", value_name = "ADDR", help_heading = HEADING, value_parser = listener::parse_address)]
    #[arg(num_args = 0..=1, default_missing_value = "8000")]
    address: Option<SocketAddr>,
    /// The variable that holds the bearer token which clients must send; needed on any address but loopback
    /// [default: TOOLBIND_TOKEN]
    #[arg(long, value_name = "VAR", help_heading = HEADING, requires = "address")]
    token_env: Option<String>,
    /// A name that clients may use in Host and Origin, such as a load balancer's
    #[arg(long, value_name = "HOST", help_heading = HEADING, requires = "address", value_delimiter = ',')]
    allow_host: Vec<String>,
}

enum Hosts {
    Http(HttpListener),
    Stdio(Box<StdioHost>),
}

impl HttpFlags {
    /// `None` without `--http`.
    async fn bind(self) -> Result<Option<HttpListener>, Failure> {
        let Some(address) = self.address else { return Ok(None) };
        let variable = self.token_env.as_deref().unwrap_or(TOKEN_VARIABLE);
        // No server should inherit the token that guards all of them.
        toolbind_runtime::Endpoint::withhold(&format!("${{{variable}}}"));
        let token = std::env::var(variable).ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        if token.is_none() && (self.token_env.is_some() || !address.ip().is_loopback()) {
            return Err(Failure::usage(format!(
                "serving on {address} needs a bearer token, and {variable} is not set"
            ))
            .help(format!(
                "set {variable} to a long random text, and have clients send `Authorization: Bearer` with it"
            )));
        }
        Ok(Some(HttpListener::bind(address, token, self.allow_host).await?))
    }
}

impl ServeFlags {
    /// What these flags and the script's `flags` say and, where they say nothing, the `settings`.
    fn options(self, flags: &ScriptFlags, settings: &Settings) -> Result<Options, Failure> {
        let Self { yield_after, idle_stop, no_cache, roots } = self;
        let mut options = flags.options(settings)?;
        let yield_after =
            settings.unless_flag(yield_after, "yieldAfter", settings.0.yield_after.as_deref(), seconds)?;
        options.yield_after = yield_after.map(Duration::from_secs_f64);
        let idle_stop = settings.unless_flag(idle_stop, "idleStop", settings.0.idle_stop.as_deref(), seconds)?;
        options.idle_stop = idle_stop.map(Duration::from_secs_f64);
        let cache = settings.unless_flag(no_cache.then_some(false), "cache", settings.0.cache.as_deref(), switch)?;
        options.cache = cache.unwrap_or(true);
        let roots = settings.unless_flag(roots.then_some(true), "roots", settings.0.roots.as_deref(), switch)?;
        options.roots = roots.unwrap_or(false);
        Ok(options)
    }
}

/// Fails if a `serve` without flags would refuse the settings of these servers' source.
pub(super) fn check_settings(entries: &[ServerEntry]) -> Result<(), Failure> {
    let settings = Settings::of(entries);
    ServeFlags::default().options(&clap::Parser::parse_from(["serve"]), &settings)?;
    settings.unless_flag(None, "timeZone", settings.0.time_zone.as_deref(), str::parse::<TimeZone>).map(drop)
}

impl Args {
    pub(super) fn is_http(&self) -> bool {
        self.http.address.is_some()
    }
}

pub(super) async fn run(args: Args) -> Result<Status, Failure> {
    let Args { max_scripts, max_queue, serve_flags, http, flags, source } = args;
    share_one_arena();
    let entries = source.entries(DEFAULT_SDK.as_ref())?;
    let is_unnamed = entries.iter().any(ServerEntry::is_unnamed);
    let http = http.bind().await?;
    let [stop, hurry] = Interrupts::listen()?.into_tokens();
    let mut options = serve_flags.options(&flags, &Settings::of(&entries))?;
    (options.max_scripts, options.max_queue) = (max_scripts, max_queue.into());
    let gateway = Gateway::new(entries, options)?;
    let (is_http, hosts) = match http {
        Some(http) => (true, Hosts::Http(http)),
        None => (false, Hosts::Stdio(Box::new(gateway.accept_stdio(stop.clone()).await))),
    };
    if is_unnamed {
        let gateway = gateway.clone();
        tokio::spawn(async move { gateway.start().await.map_err(|error| Failure::from(error).report()) });
    } else {
        gateway.start().await?;
    }
    // Over HTTP, the first signal lets the scripts under way finish.
    let cut_short = if is_http { &hurry } else { &stop };
    let serving = async {
        match hosts {
            Hosts::Http(http) => {
                terminal::tell(format_args!("listening on {}", http.url()));
                gateway.serve_http(http, stop.clone()).await
            }
            Hosts::Stdio(host) => host.serve().await,
        }
    };
    let stopping = async {
        cut_short.cancelled().await;
        gateway.stop_scripts().await;
        tokio::time::sleep(LAST_ANSWERS).await;
    };
    let served = tokio::select! {
        served = serving => served,
        () = stopping => Ok(()),
    };
    served.and(gateway.finish().await)?;
    Ok(if hurry.is_cancelled() { Status::Failed } else { Status::Done })
}

/// Makes glibc's allocator use one arena. Otherwise each thread that has parsed a catalog keeps that memory for itself.
fn share_one_arena() {
    // SAFETY: this only sets an option of the allocator.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
