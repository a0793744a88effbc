//! `toolbind call`: one call, with its result as JSON or as text.

use std::convert::Infallible;

use serde_json::{Map, Value};
use tokio::sync::mpsc;
use toolbind_codegen::model::Tool;
use toolbind_gateway::prompt::{Prompt, QuestionPrompt};
use toolbind_gateway::{BoundServer, Connector, Error, Options, QuestionLayer, needs_approval, sandbox_policy};
use toolbind_project::ServerEntry;
use toolbind_runtime::{Format, call_mcp_tool, parse_json};
use toolbind_sandbox::arguments::{LargeIntegers, check_keys, find_rounded_integer};

use super::asking::{self, Terminal};
use super::failure::{Failure, Status};
use super::lookup::{find_tool, pick_server, unknown_tool};
use super::signals::Interrupts;
use super::source::{DEFAULT_SDK, Source};
use super::terminal::{self, Spinner};

pub(super) const EXAMPLES: &str = r#"Examples:
  toolbind call docs.search_docs '{"query": "matrix"}'
  toolbind call docs.searchDocs - < arguments.json
  toolbind call rooms.get_room_status '{"roomId": "room-05"}' --data
  toolbind call list_rooms -- toolbind demo rooms
  toolbind call get_page '{"id": "algebra/matrices"}' --url http://localhost:8080/mcp"#;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The tool, by its wire name or function name; `SERVER.` is optional with a single server
    #[arg(value_name = "SERVER.TOOL")]
    tool: String,
    /// The arguments, as a JSON object; `-` reads them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    input: String,
    #[command(flatten)]
    form: Form,
    #[command(flatten)]
    source: Source,
}

/// What to print of the result. The default is the plain value.
#[derive(clap::Args, Clone, Copy, Default)]
struct Form {
    /// Print the data in the reply, even if it came as Python's values, a table or JSON amid prose
    #[arg(long)]
    data: bool,
    /// Like --data, in this format: json, jsonl, python, blocks, markdown, csv or yaml
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    /// Print all the text of the reply, as it is
    #[arg(long, conflicts_with_all = ["data", "format"])]
    text: bool,
}

pub(super) async fn run(args: Args) -> Result<Status, Failure> {
    let mut entry = pick_server(args.source.entries(DEFAULT_SDK.as_ref())?, &args.tool)?;
    let input = read_input(args.input)?;
    let (prompter, asked) = asking::open(Options::default().ask_timeout);
    let mut spinner = Some(Spinner::start(&format!("calling {}", args.tool)));
    let mut bound = Connector::new(terminal::on_event(), None).asking(prompter.abilities()).bind(&entry).await?;
    entry.name.clone_from(&bound.name);
    let (note, on_questions) = std::sync::mpsc::channel();
    bound.server = bound.server.with_layer(QuestionLayer::new(prompter, move |text| _ = note.send(text.to_owned())));
    let (mut notes, mut interrupts) = (Vec::new(), Interrupts::listen()?);
    let result = match find_tool(&bound, &args.tool) {
        Some(tool) => tokio::select! {
            result = send_for(args.form, &entry, &bound, tool, &input, &mut notes) => result,
            never = answer_questions(asked, &mut spinner) => match never {},
            () = interrupts.next() => Err(Failure::failed("the call was cancelled, but may have run")),
        },
        None => Err(unknown_tool(&entry, &bound, &args.tool)),
    };
    drop(spinner);
    // A task would go on without us. Closing waits until its cancellation has been sent.
    interrupts.release(bound.server.close()).await;
    notes.extend(on_questions.try_iter());
    notes.iter().for_each(|note| terminal::remark("note", note));
    let printed = result.and_then(|value| match value.as_str().filter(|_| args.form.text) {
        Some(text) if text.ends_with('\n') => terminal::pass_on(text),
        Some(text) => terminal::pass_on(&format!("{text}\n")),
        None => terminal::print(format_args!("{value:#}")),
    });
    bound.server.close().await;
    printed.map(|()| Status::Done)
}

/// Puts the server's questions to the user, if there is one. The first ends the spinner, which would draw over it.
async fn answer_questions(
    asked: Option<(Terminal, mpsc::Receiver<Prompt>)>,
    spinner: &mut Option<Spinner>,
) -> Infallible {
    if let Some((user, mut prompts)) = asked {
        while let Some(Prompt::Question(QuestionPrompt { server, question, mut reply, .. })) = prompts.recv().await {
            *spinner = None;
            let answer = tokio::select! {
                biased;
                () = reply.closed() => None,
                answer = user.ask(&server, &question) => answer,
            };
            if let Some(answer) = answer {
                // If the call has just ended, it has left a note on its question.
                let _ = reply.send(answer);
            }
        }
    }
    std::future::pending().await
}

/// Calls `tool`, unless an argument is misspelt. What the user should know of the call is added to `notes`.
pub(super) async fn send(
    entry: &ServerEntry,
    bound: &BoundServer,
    tool: &Tool,
    input: &Map<String, Value>,
    notes: &mut Vec<String>,
) -> Result<Value, Failure> {
    send_for(Form::default(), entry, bound, tool, input, notes).await
}

async fn send_for(
    form: Form,
    entry: &ServerEntry,
    bound: &BoundServer,
    tool: &Tool,
    input: &Map<String, Value>,
    notes: &mut Vec<String>,
) -> Result<Value, Failure> {
    let (subject, input) = (format!("{}.{}", bound.name, tool.name), Value::Object(input.clone()));
    if let Some(definition) = bound.catalog.tools.iter().find(|definition| definition["name"] == tool.name) {
        let unknown = check_keys(&definition["inputSchema"], &input, tool.is_read_only())
            .map_err(|fault| Failure::usage(format!("{subject}: invalid arguments, not sent: {fault}")))?;
        notes.extend(unknown.iter().map(|note| format!("{subject}: {note}")));
    }
    let policy = sandbox_policy(entry.policy());
    if !policy.allows(&bound.name, &tool.name, tool.function_name(), tool.is_read_only()) {
        notes.push(format!(
            "the policy denies {subject} to scripts only; to turn it off for every command, use `filter`"
        ));
    } else if needs_approval(
        &entry.approval_rules(),
        &bound.name,
        &tool.name,
        tool.function_name(),
        tool.is_read_only(),
    ) {
        notes.push(format!("the policy asks for approval of {subject} in scripts only"));
    }
    let (warn, warnings) = std::sync::mpsc::channel();
    let call = call_mcp_tool::<Value>(&bound.server, &tool.name, input);
    let call = call.on_warning(move |warning| _ = warn.send(warning.to_owned()));
    let result = match form {
        Form { format: Some(format), .. } => call.format(format).data().await,
        Form { data: true, .. } => call.data().await,
        Form { text: true, .. } => call.text().await.map(Value::String),
        _ => call.await,
    };
    notes.extend(warnings.try_iter());
    result.map_err(|error| Error::of_server(entry, &error).into())
}

pub(super) fn read_input(mut text: String) -> Result<Map<String, Value>, Failure> {
    let failure = |problem: String| {
        Failure::usage(format!("the arguments {problem}"))
            .help(r#"pass one JSON object, quoted for the shell: '{"query": "matrix"}'"#)
    };
    if text == "-" {
        text = std::io::read_to_string(std::io::stdin()).map_err(|error| failure(format!("can't be read: {error}")))?;
    }
    match parse_json(text.trim_start_matches('\u{feff}')) {
        Ok(Value::Object(input)) => match find_rounded_integer(&text, LargeIntegers::Typed) {
            Some(fault) => Err(Failure::usage(format!("invalid arguments, not sent: {fault}"))),
            None => Ok(input),
        },
        Ok(_) => Err(failure("are not an object".to_owned())),
        Err(error) => Err(failure(format!("are not JSON: {error}"))),
    }
}
