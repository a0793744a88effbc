//! `toolbind login` and `toolbind logout`.

mod browser;
mod redirect;

use serde_json::json;
use toolbind_codegen::model::server_slug;
use toolbind_gateway::login::{LoginFlags, LoginPlan, RedirectSockets};
use toolbind_gateway::runtime_builder;
use toolbind_project::sdk::Endpoint;
use toolbind_project::source::{self, Origin, ServerEntry};
use toolbind_runtime::{Builder, Error, ErrorKind, Server};
use url::Url;

use self::redirect::Receiver;
use super::failure::{Failure, Status};
use super::source::{DEFAULT_SDK, Source};
use super::terminal::{self, Spinner};

pub(super) const EXAMPLES: &str = "\
Examples:
  toolbind login --url https://example.com/mcp
  toolbind login tracker --scope issues:write
  toolbind login tracker --no-browser
  toolbind login tracker --client-id ID --client-secret-env SECRET --port 8976
  toolbind login tracker --client-id ID --redirect-uri http://localhost:8976/oauth";

pub(super) const LOGOUT_EXAMPLES: &str = "\
Examples:
  toolbind logout tracker
  toolbind logout --url https://example.com/mcp";

#[derive(clap::Args)]
pub(super) struct Args {
    /// A scope to ask for, on top of the last login's [default: what the server suggests]
    #[arg(long, allow_hyphen_values = true)]
    scope: Vec<String>,
    /// A client that you registered with the provider
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// The environment variable that holds that client's secret
    #[arg(long, value_name = "VAR")]
    client_secret_env: Option<String>,
    /// Your client metadata document, for a provider that takes one
    #[arg(long, value_name = "URL", conflicts_with = "client_id", value_parser = metadata_url)]
    client_metadata_url: Option<String>,
    /// The port of the redirect, http://127.0.0.1:PORT/callback [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    /// The redirect, for a client that was registered with another
    #[arg(long, value_name = "URI")]
    redirect_uri: Option<String>,
    /// Accept only this issuer, even if the provider's metadata is on another host
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,
    /// What the provider calls the server [default: what the server calls itself]
    #[arg(long, value_name = "NAME")]
    resource: Option<String>,
    /// Only print the link
    #[arg(long)]
    no_browser: bool,
    #[command(flatten)]
    server: Which,
}

#[derive(clap::Args)]
pub(super) struct Which {
    /// The server; optional if the source has only one
    #[arg(value_name = "SERVER")]
    wanted: Option<String>,
    #[command(flatten)]
    source: Source,
}

pub(super) async fn log_in(args: Args) -> Result<Status, Failure> {
    let entry = args.server.entry()?;
    let client_secret = args.client_secret_env.as_deref().map(read_secret).transpose()?;
    let Args { scope: scopes, client_id, client_metadata_url, port, redirect_uri, issuer, resource, .. } = args;
    let flags =
        LoginFlags { scopes, client_id, client_secret, client_metadata_url, port, redirect_uri, issuer, resource };
    let LoginPlan { mut options, port, warnings, .. } = LoginPlan::new(&entry, flags)?;
    terminal::warn_once(&warnings);
    let RedirectSockets { uri, sockets, .. } = RedirectSockets::bind(&options.redirect_uri, port).await?;
    options.redirect_uri = uri;
    let receiver = Receiver::serve(sockets);
    let spinner = Spinner::start(&format!("asking {} how to log in", entry.name));
    let login = builder(&entry).login(options).await.map_err(|error| failure(&entry, &error))?;
    drop(spinner);

    terminal::tell(format_args!("To log in to {}, open this link:\n\n  {}\n", entry.name, login.link()));
    if !args.no_browser
        && let Err(error) = browser::open(login.link())
    {
        terminal::remark("note", format_args!("no browser could be started: {error}"));
    }
    terminal::tell(if receiver.is_listening() {
        "If the browser is on another machine, paste the address that it ends at here."
    } else {
        "After you approve, paste the address that the browser is sent to here."
    });

    let redirect = receiver.wait(&login).await?;
    let outcome = login.finish(&redirect.url).await;
    redirect.answer(outcome.is_ok()).await;
    if !outcome.map_err(|error| failure(&entry, &error))? {
        let note = "this login is only for this name; `toolbind login --url URL` replaces the one that the URL shares";
        terminal::remark("note", note);
    }
    terminal::print(format_args!("Logged in to {}.", entry.name)).map(|()| Status::Done)
}

pub(super) async fn log_out(server: Which) -> Result<Status, Failure> {
    let entry = server.entry()?;
    let others = entry.neighbours().iter().map(builder).collect();
    let had_login = builder(&entry).logout(others).await.map_err(|error| failure(&entry, &error))?;
    let done = if had_login { "Logged out of" } else { "There was no login to" };
    terminal::print(format_args!("{done} {}.", entry.name)).map(|()| Status::Done)
}

impl Which {
    fn entry(&self) -> Result<ServerEntry, Failure> {
        if self.wanted.as_ref().is_some_and(|wanted| wanted.contains("://")) {
            return Err(Failure::usage("SERVER is a name, not a URL").help("put `--url` before a server's URL"));
        }
        let mut entries = self.source.read_entries(DEFAULT_SDK.as_ref())?;
        let Some(wanted) = &self.wanted else {
            let names = entries.iter().map(|entry| entry.name.as_str()).collect::<Vec<_>>().join(", ");
            return <[ServerEntry; 1]>::try_from(entries).map(|[entry]| entry).map_err(|_| {
                Failure::usage("no server is named").help(format!("give --url URL, or one of the servers: {names}"))
            });
        };
        let name = server_slug(wanted);
        let is_wanted = |it: &ServerEntry| it.name == name || it.is_unnamed();
        let index = entries.iter().position(is_wanted).ok_or_else(|| source::unknown_server(wanted, &entries))?;
        let mut entry = entries.swap_remove(index);
        entry.name = name;
        if let Origin::Direct { named } = &mut entry.origin {
            *named = true;
        }
        Ok(entry)
    }
}

/// A builder for the URL that calls would use: one given with `--url`, or else `<NAME>_MCP_URL`, or else the source's.
fn builder(entry: &ServerEntry) -> Builder<Server> {
    let manifest = json!({"name": entry.name, "endpoint": entry.endpoint.as_ref().map(Endpoint::to_json)});
    runtime_builder(entry, &manifest)
}

fn failure(entry: &ServerEntry, error: &Error) -> Failure {
    let mut failure = Failure::from(toolbind_gateway::Error::of_server(entry, error));
    match error.kind() {
        ErrorKind::InvalidArguments => failure.status = Status::Usage,
        ErrorKind::Auth => failure.status = Status::Failed,
        _ => {}
    }
    failure
}

/// The error leaves the name out, in case the secret itself was typed in its place.
fn read_secret(variable: &str) -> Result<String, Failure> {
    let secret = std::env::var(variable).ok().map(|secret| secret.trim().to_owned());
    secret.filter(|secret| !secret.is_empty()).ok_or_else(|| {
        Failure::usage("the variable that --client-secret-env names is not set")
            .help("export the secret, and pass the variable's name without a `$`")
    })
}

fn metadata_url(text: &str) -> Result<String, &'static str> {
    let is_document = |url: Url| {
        url.scheme() == "https" && url.path() != "/" && url.username().is_empty() && url.fragment().is_none()
    };
    Url::parse(text).is_ok_and(is_document).then(|| text.to_owned()).ok_or("expected an https URL with a path")
}
