//! The endpoint that `--url` or `-- COMMAND` gives. Errors here never repeat a value: it may be a secret.

use axum::http::HeaderName;
use indexmap::IndexMap;
use toolbind_project::sdk::Endpoint;
use url::Url;

use super::Source;
use crate::cli::failure::Failure;

pub(super) fn from_flags(source: &Source) -> Result<Option<Endpoint>, Failure> {
    if source.url.is_none() && !source.header.is_empty() {
        return Err(Failure::usage("--header needs --url")
            .help("a command takes --env; a server of an SDK has `headers` in toolbind.json"));
    }
    if source.program.is_empty() && !source.env.is_empty() {
        return Err(Failure::usage("--env needs a command after `--`")
            .help("--url takes --header; a server of an SDK has `env` in toolbind.json"));
    }
    if let Some(url) = &source.url {
        return Ok(Some(Endpoint::Http { url: check_url(url)?, headers: headers(&source.header)? }));
    }
    let Some((command, args)) = source.program.split_first() else { return Ok(None) };
    if args.is_empty() && is_whole_line(command) {
        return Err(Failure::usage("the command and its arguments are one word")
            .help("leave out the quotes around what follows `--`"));
    }
    let (command, args) = (command.clone(), args.to_vec());
    Ok(Some(Endpoint::Stdio { command, args, env: variables(&source.env)?, cwd: None }))
}

/// Whether `command` looks like a whole command line in quotes: it is not a program, but its first word is.
fn is_whole_line(command: &str) -> bool {
    command.split_once(' ').is_some_and(|(first, _)| which::which(first).is_ok() && which::which(command).is_err())
}

fn check_url(url: &str) -> Result<String, Failure> {
    let problem = match Url::parse(url) {
        // The runtime checks it once the references are expanded.
        _ if url.contains("${") => return Ok(url.trim().to_owned()),
        Ok(parsed) if matches!(parsed.scheme(), "http" | "https") => return Ok(url.trim().to_owned()),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => "it must start with http:// or https://".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Failure::usage(format!("--url is not valid: {problem}"))
        .help("give the server's whole URL, such as http://localhost:8080/mcp"))
}

fn headers(flags: &[String]) -> Result<IndexMap<String, String>, Failure> {
    let mut headers = IndexMap::<String, String>::new();
    for flag in flags {
        let pair = flag.split_once(':').map(|(name, value)| (name.trim(), value.trim()));
        let (name, value) = pair
            .filter(|(name, value)| HeaderName::try_from(*name).is_ok() && !value.contains(['\r', '\n']))
            .ok_or_else(|| {
                Failure::usage("a --header is not `Name: value` on one line")
                    .help("quote it whole, as in --header 'Authorization: Bearer ${TOKEN}'")
            })?;
        if headers.keys().any(|other| other.eq_ignore_ascii_case(name)) {
            return Err(Failure::usage(format!("--header gives `{name}` twice"))
                .help("give it once, with its values separated by commas"));
        }
        headers.insert(name.to_owned(), value.to_owned());
    }
    Ok(headers)
}

fn variables(flags: &[String]) -> Result<IndexMap<String, String>, Failure> {
    let parse = |flag: &String| match flag.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err(Failure::usage("an --env is not `NAME=value`")
            .help("to pass on a variable of yours, write --env 'TOKEN=${TOKEN}'")),
    };
    flags.iter().map(parse).collect()
}
