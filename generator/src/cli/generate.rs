//! `toolbind generate`: from a source to an SDK folder.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::failure::{Failure, Status};
use super::hosts::HostConfig;
use super::source::{DEFAULT_SDK, Origin, Source, Target};
use super::{paths, report, terminal};
use crate::catalog::Catalog;
use crate::drift;
use crate::emit::parallel;
use crate::sdk::{self, Endpoint, Language, Sdk};

pub(super) const EXAMPLES: &str = "\
Examples:
  toolbind generate --url https://example.com/mcp --header 'Authorization: Bearer ${TOKEN}'
  toolbind generate --name files -- npx -y @modelcontextprotocol/server-filesystem .
  toolbind generate --config .vscode/mcp.json --server github
  toolbind generate --catalog github.json --lang ts --out sdk
  toolbind generate --out sdk           Refresh every server of that SDK
  toolbind generate --out sdk --check   Exit 1 if it is out of date";

#[derive(clap::Args)]
pub(super) struct Args {
    /// The SDK folder [default: the --sdk folder, or generated]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The languages to generate; remembered [default: both]
    #[arg(long, value_delimiter = ',', value_parser = language())]
    lang: Vec<Language>,
    /// Depend on this toolbind-runtime crate instead of a copy; remembered
    #[arg(long, value_name = "PATH|GIT-URL")]
    runtime: Option<String>,
    /// Write nothing, and exit 1 if the files would change
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    source: Source,
}

fn language() -> impl TypedValueParser<Value = Language> {
    let names = [PossibleValue::new("rust"), PossibleValue::new("ts").alias("typescript")];
    PossibleValuesParser::new(names).map(|name| if name == "rust" { Language::Rust } else { Language::TypeScript })
}

pub(super) async fn run(args: Args) -> Result<Status, Failure> {
    let out = args.out.as_deref().or(args.source.sdk.as_deref()).unwrap_or(DEFAULT_SDK.as_ref());
    let mut sdk = Sdk::open(out)?;
    if !args.lang.is_empty() {
        sdk.set_languages(&args.lang);
    }
    if let Some(runtime) = &args.runtime {
        sdk.set_runtime(&locate_runtime(runtime, out)?);
    }
    let targets = args.source.targets(out)?;
    update(sdk, targets, args.check).await
}

/// Refreshes `targets` into `sdk`, writes or checks the folder, and reports.
pub(super) async fn update(mut sdk: Sdk, mut targets: Vec<Target>, check: bool) -> Result<Status, Failure> {
    for target in &mut targets {
        if let Some(settings) = sdk.settings(&target.name) {
            let given = std::mem::replace(&mut target.settings, settings.clone());
            // What the user has disabled in a host stays disabled, whatever the folder said before.
            if matches!(target.origin, Origin::Config(_)) && !given.filter.is_empty() {
                target.settings.filter = given.filter;
            }
        }
    }
    let catalogs = match saved_catalogs(&targets) {
        Some(saved) => saved?.into_iter().map(Ok).collect(),
        None => Target::refresh_all(&mut targets).await,
    };

    let (mut status, mut failed, mut notes) = (Status::Done, Vec::new(), Vec::new());
    let mut drifted = Vec::new();
    for (target, catalog) in targets.iter().zip(catalogs) {
        match catalog {
            Ok(catalog) => {
                notes.extend(adopt(&mut sdk, target)?);
                // A stored catalog that can't be read is about to be replaced, which mends it.
                if let Ok(Some(stored)) = sdk.catalog(&target.name) {
                    let settings = sdk.settings(&target.name).cloned().unwrap_or_default();
                    drifted.push((target.name.as_str(), drift::between(&stored, &catalog, &settings)));
                }
                sdk.set_catalog(&target.name, catalog);
            }
            Err(failure) => {
                status = status.max(failure.report());
                failed.push(target.name.as_str());
            }
        }
    }
    if !failed.is_empty() && failed.len() == targets.len() {
        return Ok(status);
    }

    if let Some(Origin::Config(config)) = targets.first().map(|target| &target.origin) {
        notes.extend(adopt_rules(&mut sdk, config));
    }

    drifted.retain(|(_, changes)| !changes.is_empty());
    let print_drift = || drifted.iter().try_for_each(|(server, changes)| report::drift(server, changes));

    let plan = sdk.plan()?;
    if check {
        report::warnings(&plan);
        print_drift()?;
        report::checked(&sdk, &plan, &failed)?;
        return Ok(status.max(if plan.changes.is_empty() { Status::Done } else { Status::Failed }));
    }
    plan.write()?;
    for note in notes {
        terminal::remark("note", note);
    }
    report::warnings(&plan);
    print_drift()?;
    report::written(&sdk, &plan, &failed)?;
    // The process is about to end, and freeing large catalogs takes as long as reading them.
    std::mem::forget((sdk, plan));
    Ok(status)
}

/// The catalogs, if the source is `--catalog`. One that can't be read stops the command.
fn saved_catalogs(targets: &[Target]) -> Option<Result<Vec<Catalog>, Failure>> {
    let files = targets.iter().map(|target| match &target.origin {
        Origin::Catalog(saved) => Some(saved),
        _ => None,
    });
    Some(parallel::map(files.collect::<Option<Vec<_>>>()?, |saved| saved.read()).into_iter().collect())
}

/// Copies into `sdk` what the source knows about a server, and gives notes for the user.
fn adopt(sdk: &mut Sdk, target: &Target) -> Result<Vec<String>, Failure> {
    let (mut endpoint, mut notes) = (target.endpoint.clone(), Vec::new());
    if let Origin::Sdk(other) = &target.origin {
        if paths::resolve(other.dir())? == paths::resolve(sdk.dir())? {
            return Ok(Vec::new());
        }
        if let (None, Some(settings)) = (sdk.settings(&target.name), other.settings(&target.name)) {
            sdk.set_settings(&target.name, settings.clone());
        }
        let learned = other.learned(&target.name)?;
        if learned.tools().next().is_some() {
            sdk.add_learned(&target.name, learned);
        }
        rebase(&mut endpoint, other.dir(), sdk.dir())?;
    } else if let Origin::Config(config) = &target.origin {
        if sdk.settings(&target.name).cloned().unwrap_or_default() != target.settings {
            sdk.set_settings(&target.name, target.settings.clone());
            if !target.settings.filter.is_empty() {
                let (name, file) = (&target.name, config.file.display());
                notes.push(format!("the tools that {file} disables are left out, by `settings.{name}.filter`"));
            }
        }
        if paths::resolve(&config.file)? == paths::resolve(&sdk.dir().join("toolbind.json"))? {
            return Ok(notes);
        }
        rebase(&mut endpoint, &config.workspace, sdk.dir())?;
    } else if let Some(Endpoint::Stdio { command, args, cwd, .. }) = &mut endpoint {
        let here = paths::resolve(".".as_ref())?;
        if paths::resolve(sdk.dir())?.starts_with(&here) || names_relative_path(command, args) {
            *cwd = Some(paths::relative(&here, sdk.dir())?);
        }
    }
    let Some(endpoint) = endpoint else { return Ok(notes) };
    let previous = sdk.endpoint(&target.name).cloned();
    for secret in sdk.set_endpoint(&target.name, &endpoint) {
        let variable = secret.variable();
        notes.push(format!("{secret} is stored as ${{{variable}}}; set {variable} to its whole value"));
    }
    if previous.is_some() && previous.as_ref() != sdk.endpoint(&target.name) {
        notes.push(format!("server `{}` has a new endpoint; to keep two servers apart, use --name", target.name));
    }
    Ok(notes)
}

/// Copies a config's policy into `sdk`, and gives notes on what scripts may still call that the config forbids.
fn adopt_rules(sdk: &mut Sdk, config: &HostConfig) -> Vec<String> {
    let file = config.file.display();
    let kept = config.servers.iter().filter(|server| !server.enabled && sdk.servers().any(|name| name == server.name));
    let mut notes: Vec<String> = kept
        .map(|server| {
            format!("server `{}` is disabled in {file}; to remove it, take it out of toolbind.json", server.name)
        })
        .collect();
    if !sdk.adopt_policy(&config.rules) {
        notes.push(format!("the SDK keeps its own policy, which differs from that of {file}"));
    }
    notes
}

/// Makes a `cwd` that is relative to `from` relative to `to`.
fn rebase(endpoint: &mut Option<Endpoint>, from: &Path, to: &Path) -> Result<(), Failure> {
    if let Some(Endpoint::Stdio { cwd: Some(cwd), .. }) = endpoint
        && Path::new(cwd).is_relative()
        && !cwd.starts_with("${")
    {
        *cwd = paths::relative(&from.join(&cwd), to)?;
    }
    Ok(())
}

/// Whether the command line works only from the current folder.
fn names_relative_path(command: &str, args: &[String]) -> bool {
    let command = Some(command).filter(|command| command.contains(std::path::is_separator));
    let values = args.iter().map(|arg| arg.split_once('=').map_or(arg.as_str(), |(_, value)| value));
    command
        .into_iter()
        .chain(values)
        .map(Path::new)
        .any(|path| path.is_relative() && (path.starts_with(".") || path.starts_with("..") || path.exists()))
}

/// `--runtime` as the SDK folder stores it.
fn locate_runtime(runtime: &str, out: &Path) -> Result<String, Failure> {
    let path = Path::new(runtime);
    if !sdk::is_git_url(runtime) && !path.join("Cargo.toml").is_file() {
        return Err(Failure::usage(format!("--runtime {runtime} has no Cargo.toml"))
            .help("name the runtime/rust folder of a toolbind checkout, or an https:// or ssh:// URL"));
    }
    if sdk::is_git_url(runtime) || path.is_absolute() {
        return Ok(runtime.to_owned());
    }
    paths::relative(path, out)
}
