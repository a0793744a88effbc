//! Takes the user through a server's question: a form to fill in, or a link to visit.
//!
//! The server's name comes first and its own words stand behind a margin, so that they can't pass for ours.

use serde_json::{Map, Value};
use toolbind_gateway::prompt::{visible_line, visible_text};
use toolbind_runtime::{Answer, Elicitation};
use url::Url;

use super::field::Field;
use super::keyboard::Keyboard;
use crate::cli::terminal;

const MARGIN: &str = "  | ";

/// `None` means that the terminal's input has ended.
pub(super) async fn ask(keyboard: &mut Keyboard, server: &str, question: &Elicitation) -> Option<Answer> {
    let server = visible_line(server);
    terminal::tell(format_args!("The server `{server}` asks:\n{}", visible_text(&question.message, MARGIN)));
    let fields = question.schema.as_ref().map(Field::all_of).unwrap_or_default();
    let prompt = match &question.url {
        Some(url) => {
            show_link(url);
            format!("Tell `{server}` that you agree to go there?")
        }
        None if fields.is_empty() => format!("Your answer to `{server}`?"),
        None => format!("Fill in the form of `{server}`?"),
    };
    let prompt = format!("{prompt} [y]es, [n]o, [c]ancel: ");
    Some(match keyboard.choose(&prompt, &["yes", "no", "cancel"], None).await? {
        "yes" if question.url.is_some() => Answer::Accept(Value::Null),
        "yes" if fields.is_empty() => Answer::Accept(Value::Object(Map::new())),
        "yes" => fill_in(keyboard, &server, &fields).await?,
        "no" => Answer::Decline,
        _ => Answer::Cancel,
    })
}

/// The site is also given apart, in ASCII, since a link can be written to look like another site's.
fn show_link(link: &str) {
    let site = Url::parse(link).ok().and_then(|url| url.host_str().map(visible_line));
    let site = site.map_or_else(|| "that names no site".to_owned(), |site| format!("to {site}"));
    terminal::tell(format_args!("It gives a link {site}. Open it yourself, if you trust it:"));
    terminal::tell(format_args!("{MARGIN}{}", visible_line(link)));
}

async fn fill_in(keyboard: &mut Keyboard, server: &str, fields: &[Field<'_>]) -> Option<Answer> {
    let prompt = format!("Send these answers to `{server}`? [Y]es, [e]nter them again, [n]o: ");
    loop {
        let mut content = Map::new();
        for field in fields {
            if let Some(value) = ask_field(keyboard, field).await? {
                content.insert(field.name.to_owned(), value);
            }
        }
        match keyboard.choose(&prompt, &["yes", "enter", "no"], Some("yes")).await? {
            "yes" => return Some(Answer::Accept(Value::Object(content))),
            "no" => return Some(Answer::Decline),
            _ => {}
        }
    }
}

/// The inner `None` is for a field that the user leaves out.
async fn ask_field(keyboard: &mut Keyboard, field: &Field<'_>) -> Option<Option<Value>> {
    terminal::tell(visible_text(&field.description(), MARGIN));
    loop {
        match field.read(&keyboard.read_line("  > ").await?) {
            Ok(value) => return Some(value),
            Err(problem) => terminal::tell(format_args!("  {problem}")),
        }
    }
}
