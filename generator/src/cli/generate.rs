//! `toolbind generate`: from a source to an SDK folder.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use toolbind_codegen::Catalog;
use toolbind_codegen::emit::parallel;
use toolbind_project::sdk::{self, Hold, Language, Sdk};
use toolbind_project::source::{Origin, ServerEntry};
use toolbind_project::{adopt, paths};

use super::failure::{Failure, Status};
use super::source::{DEFAULT_SDK, Source, open_sdk, refresh_all};
use super::{diff, report, terminal, writing};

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
    /// Contact no server: generate from the folder's saved catalogs
    #[arg(long, conflicts_with_all = ["source", "server", "name", "header", "env"])]
    offline: bool,
    #[command(flatten)]
    source: Source,
}

fn language() -> impl TypedValueParser<Value = Language> {
    let names = [PossibleValue::new("rust"), PossibleValue::new("ts").alias("typescript")];
    PossibleValuesParser::new(names).map(|name| if name == "rust" { Language::Rust } else { Language::TypeScript })
}

pub(super) async fn run(args: Args) -> Result<Status, Failure> {
    let out = args.out.as_deref().or(args.source.sdk.as_deref()).unwrap_or(DEFAULT_SDK.as_ref());
    Hold::settle(out, writing::say_waiting)?;
    let sdk = if args.offline { open_sdk(out)? } else { Sdk::open(out)? };
    let runtime = args.runtime.as_ref().map(|runtime| locate_runtime(runtime, out)).transpose()?;
    let entries = if args.offline { Vec::new() } else { args.source.entries(out)? };
    update_with(sdk, entries, args.check, Choices { languages: args.lang, runtime }).await
}

/// The flags that the folder remembers.
#[derive(Default)]
struct Choices {
    languages: Vec<Language>,
    runtime: Option<String>,
}

/// Refreshes `entries` into `sdk`, writes or checks the folder, and reports.
pub(super) async fn update(sdk: Sdk, entries: Vec<ServerEntry>, check: bool) -> Result<Status, Failure> {
    update_with(sdk, entries, check, Choices::default()).await
}

async fn update_with(
    mut sdk: Sdk,
    mut entries: Vec<ServerEntry>,
    check: bool,
    choices: Choices,
) -> Result<Status, Failure> {
    terminal::warn_once(sdk.rule_warnings());
    let source_settings: Vec<_> = entries.iter().map(|entry| entry.settings.clone()).collect();
    for entry in &mut entries {
        if let Some(settings) = sdk.settings(&entry.name) {
            let given = std::mem::replace(&mut entry.settings, settings.clone());
            if matches!(entry.origin, Origin::Config(_)) && !given.filter.is_empty() {
                entry.settings.filter = given.filter;
            }
        }
    }
    let catalogs = match saved_catalogs(&entries) {
        Some(saved) => saved?.into_iter().map(Ok).collect(),
        None => refresh_all(&mut entries).await,
    };

    // Lock the folder only now, after the servers have answered. A server can be slow, or can itself be toolbind using
    // this folder.
    let is_writing = !check && (catalogs.is_empty() || catalogs.iter().any(Result::is_ok));
    let hold = is_writing.then(|| Hold::take(sdk.dir(), writing::say_waiting)).transpose()?;
    if let Some(hold) = &hold {
        let earlier = std::mem::replace(&mut sdk, hold.open()?);
        for entry in &entries {
            if adopt::is_own(&sdk, entry)? {
                sdk.refuse_changed_server(&earlier, &entry.name)?;
            }
        }
    }
    if !choices.languages.is_empty() {
        sdk.set_languages(&choices.languages);
    }
    if let Some(runtime) = &choices.runtime {
        sdk.set_runtime(runtime);
    }
    entries.iter_mut().zip(source_settings).for_each(|(entry, settings)| entry.settings = settings);

    let (mut status, mut failed, mut notes) = (Status::Done, Vec::new(), Vec::new());
    let mut drifted = Vec::new();
    for (entry, catalog) in entries.iter().zip(catalogs) {
        match catalog {
            Ok(catalog) => {
                // Warn here only about a config file's filter. The plan warns about the folder's own.
                if matches!(entry.origin, Origin::Config(_)) && !adopt::is_own(&sdk, entry)? {
                    terminal::warn_once(&entry.unmatched_globs(&catalog));
                }
                notes.extend(adopt::server(&mut sdk, entry, &catalog)?);
                // Ignore a stored catalog that can't be read, since it is about to be replaced.
                if let Ok(Some(stored)) = sdk.catalog(&entry.name) {
                    drifted.push((entry.name.as_str(), diff::between(&sdk, &entry.name, &stored, &catalog)?));
                }
                sdk.set_catalog(&entry.name, catalog);
            }
            Err(failure) => {
                status = status.max(failure.report());
                if sdk.servers().all(|name| name != entry.name) {
                    notes.push(format!("server `{}` was not added; once it works, repeat this command", entry.name));
                }
                failed.push(entry.name.as_str());
            }
        }
    }
    if !failed.is_empty() && failed.len() == entries.len() {
        return Ok(status);
    }

    if let Some(Origin::Config(config)) = entries.first().map(|entry| &entry.origin) {
        notes.extend(adopt::rules(&mut sdk, config));
    }

    drifted.retain(|(_, changes)| !changes.is_empty());
    let print_drift = || drifted.iter().try_for_each(|(server, changes)| report::drift(server, changes));

    let plan = sdk.plan()?;
    let Some(hold) = hold else {
        report::warnings(&plan);
        print_drift()?;
        report::checked(&sdk, &plan, &failed)?;
        return Ok(status.max(if plan.changes.is_empty() { Status::Done } else { Status::Failed }));
    };
    writing::write(&plan, hold)?;
    for note in notes {
        terminal::remark("note", note);
    }
    report::warnings(&plan);
    print_drift()?;
    report::written(&sdk, &plan, &failed)?;
    Ok(status)
}

/// The catalogs, if the source is `--catalog`. One that can't be read stops the command.
fn saved_catalogs(entries: &[ServerEntry]) -> Option<Result<Vec<Catalog>, toolbind_project::Error>> {
    let files = entries.iter().map(|entry| match &entry.origin {
        Origin::Catalog(saved) => Some(saved),
        _ => None,
    });
    let files = files.collect::<Option<Vec<_>>>()?;
    Some(parallel::map(files, |saved| saved.bytes, |saved| saved.read()).into_iter().collect())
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
    Ok(paths::relative(path, out)?)
}
