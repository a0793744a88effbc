//! Identifiers and file names from whatever a server calls things.

use heck::{ToLowerCamelCase, ToSnakeCase, ToUpperCamelCase};

const MAX_LENGTH: usize = 64;

/// The bound on a name of whole words. It is the longest name that MCP advises for a tool.
const MAX_WHOLE_LENGTH: usize = 128;

const RUST_KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return \
    self static struct super trait true try type typeof unsafe unsized use virtual where while yield";

/// Names that generated structs already use, for their own members or from standard traits.
const STRUCT_MEMBERS: &str = "new default clone into extra";
const CLIENT_MEMBERS: &str = "new builder mcp clone from into";

const JAVASCRIPT_WORDS: &str = "arguments await break case catch class const continue debugger default delete \
    do else enum eval export extends false finally for function if implements import in instanceof interface \
    let new null package private protected public return static super switch this throw true try typeof \
    undefined var void while with yield";

/// Names that a server's folder already uses for files and imports, and `then`: a module that exports it would be taken
/// for a promise by `await import()`.
const MODULE_MEMBERS: &str = "index types tool pagedtool then";

/// What the sandbox adds to the language's globals.
pub const SANDBOX_GLOBALS: &str = "AbortController AbortSignal DOMException InternalError TextDecoder \
    TextEncoder URL URLSearchParams atob btoa clearImmediate clearInterval clearTimeout console performance \
    queueMicrotask setImmediate setInterval setTimeout structuredClone";

/// The exports of `client.js` that need no import.
pub const CLIENT_GLOBALS: &str = "McpError callMcpTool closeMcp readMcpResource";

/// More of them, which are globals only if no server has their name.
pub const YIELDING_GLOBALS: &str = "getMcpPrompt listMcpPrompts listMcpResourceTemplates listMcpResources toolbind";

/// JavaScript's own globals that start in lower case, as a server's global does, and the properties that the global
/// object inherits.
const LANGUAGE_GLOBALS: &str = "constructor decodeURI decodeURIComponent encodeURI encodeURIComponent \
    escape globalThis hasOwnProperty isFinite isNaN isPrototypeOf parseFloat parseInt propertyIsEnumerable \
    toLocaleString toString unescape valueOf";

/// Names that generated code relies on, in either language.
const TYPE_NAMES: &str = "BTreeMap Box Builder Call Client Clone Debug Default Deserialize Deserializer \
    Endpoint Eq Err Error ErrorKind From Hash Into MANIFEST Maybe None Object Ok Option Paged PartialEq Record \
    Result Self Send Serialize Server Sized Some String Sync Value Vec";

/// Names of Rust's prelude and of TypeScript's library, and those that declarations for a model use. A type that newly
/// took one would hide it from code that imports all types.
const STANDARD_NAMES: &str = "Array AsMut AsRef AsyncIterable Boolean ContentBlock Copy Date Drop Extend Fake Fn FnMut \
    FnOnce FromIterator FromStr Function Future IntoFuture IntoIterator Iterator Map McpError Number Ord PartialOrd \
    Promise Set Symbol ToOwned ToString TryFrom TryInto Unparsed Unpin";

/// The variant that holds what an enum or a union does not list.
pub(crate) const UNLISTED: &str = "Unlisted";

pub(super) fn listed(list: &str, name: &str) -> bool {
    list.contains(name) && list.split(' ').any(|entry| entry == name)
}

/// Windows reserves these file names, whatever their extension.
fn is_device(name: &str) -> bool {
    let numbered = name.len() == 4 && name.ends_with(|c: char| c.is_ascii_digit());
    listed("con prn aux nul", name) || (numbered && listed("com lpt", &name[..3]))
}

/// A server's name as it is used in paths and crate names: `[a-z0-9_-]`, and never empty.
pub fn server_slug(name: &str) -> String {
    let ascii = deunicode::deunicode(name).to_ascii_lowercase();
    let words = ascii.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut slug = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    slug.truncate(MAX_LENGTH);
    match slug.trim_matches(['-', '_']) {
        "" => "server".to_owned(),
        taken if taken == "toolbind-runtime" || is_device(taken) => format!("{taken}-server"),
        slug => slug.to_owned(),
    }
}

/// Lower-case ASCII words joined by `_`, starting with a letter.
pub(crate) fn snake(wire: &str) -> String {
    snake_within(wire, MAX_LENGTH)
}

fn snake_within(wire: &str, length: usize) -> String {
    let ascii = deunicode::deunicode(wire);
    let mut name = if is_snake(&ascii) { ascii.clone() } else { ascii.to_snake_case() };
    if name.is_empty() {
        name = ascii.chars().map(symbol).collect::<Vec<_>>().join("_");
    } else if ascii.starts_with(['-', '+']) && !ascii.starts_with("--") {
        name = format!("{}_{name}", ascii.chars().next().map_or("", symbol));
    }
    name.truncate(length);
    match name.trim_end_matches('_') {
        "" => "empty".to_owned(),
        name if name.starts_with(|c: char| c.is_ascii_digit()) => format!("n{name}"),
        name => name.to_owned(),
    }
}

fn symbol(c: char) -> &'static str {
    match c {
        '<' => "lt",
        '>' => "gt",
        '=' => "eq",
        '!' => "not",
        '+' => "plus",
        '-' => "minus",
        '*' => "star",
        '/' => "slash",
        '.' => "dot",
        ',' => "comma",
        '~' => "tilde",
        '&' => "and",
        '|' => "or",
        ' ' => "space",
        _ => "symbol",
    }
}

pub(crate) fn pascal(wire: &str) -> String {
    snake(wire).to_upper_camel_case()
}

/// Like [`pascal`], but never cut within a word, unless one word alone is past the bound.
pub(crate) fn whole_pascal(wire: &str) -> String {
    let mut name = snake_within(wire, MAX_WHOLE_LENGTH + 2);
    if name.len() > MAX_WHOLE_LENGTH {
        name.truncate(name[..=MAX_WHOLE_LENGTH].rfind('_').unwrap_or(MAX_WHOLE_LENGTH));
    }
    name.to_upper_camel_case()
}

/// The whole name of the variant for `value`, if the variant's own name was cut short.
pub(crate) fn uncut_variant(variant: &str, value: &str) -> Option<String> {
    (value.len() > MAX_LENGTH / 2).then(|| whole_pascal(value)).filter(|whole| whole.len() > variant.len())
}

/// `name` as it stands in an environment variable.
pub fn capitals(name: &str) -> String {
    name.to_ascii_uppercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_")
}

/// The name of one element of a list called `plural`.
pub(crate) fn singular(plural: &str) -> String {
    let stem = |suffix: &str| plural.strip_suffix(suffix).filter(|stem| stem.len() > 1);
    let ends = |suffixes: &[&str]| suffixes.iter().any(|suffix| plural.ends_with(suffix));
    match (stem("ies"), stem("es"), stem("s")) {
        _ if ends(&["ss", "us", "is", "eries"]) && !ends(&["ueries"]) => format!("{plural}Item"),
        (Some(stem), _, _) => format!("{stem}y"),
        (_, Some(stem), _) if ends(&["sses", "xes", "ches", "shes", "tuses"]) => stem.to_owned(),
        (_, _, Some(stem)) => stem.to_owned(),
        _ => format!("{plural}Item"),
    }
}

/// `wanted`, or else the first of `wanted2`, `wanted3`... that is free.
pub fn numbered(wanted: &str, separator: &str, is_free: impl Fn(&str) -> bool) -> String {
    let (mut name, mut number) = (wanted.to_owned(), 1);
    while !is_free(&name) {
        number += 1;
        name = format!("{wanted}{separator}{number}");
    }
    name
}

fn escaped(name: &str, reserved: bool) -> String {
    format!("{name}{}", if reserved { "_" } else { "" })
}

pub(crate) fn rust_field(snake: &str) -> String {
    escaped(snake, listed(RUST_KEYWORDS, snake) || listed(STRUCT_MEMBERS, snake))
}

pub(crate) fn rust_method(snake: &str) -> String {
    escaped(snake, listed(RUST_KEYWORDS, snake) || listed(CLIENT_MEMBERS, snake))
}

/// A JavaScript name that is also safe as a file name in a server's folder.
pub(crate) fn javascript(snake: &str) -> String {
    let name = snake.to_lower_camel_case();
    let folded = name.to_ascii_lowercase();
    escaped(&name, listed(JAVASCRIPT_WORDS, &name) || listed(MODULE_MEMBERS, &folded) || is_device(&folded))
}

/// The JavaScript name of a server.
pub fn global(server: &str) -> String {
    let name = javascript(&snake(server));
    escaped(&name, [SANDBOX_GLOBALS, CLIENT_GLOBALS, LANGUAGE_GLOBALS].iter().any(|list| listed(list, &name)))
}

pub(crate) fn is_snake(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    name.starts_with(|c: char| c.is_ascii_lowercase()) && name.split('_').all(is_word)
}

pub(crate) fn is_pascal(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase()) && name.bytes().all(|b| b.is_ascii_alphanumeric())
}

pub(crate) fn is_type_name(name: &str) -> bool {
    is_pascal(name) && !listed(TYPE_NAMES, name)
}

/// Whether a type may be given this name in place of the one that it has.
pub(crate) fn is_new_type_name(name: &str) -> bool {
    is_type_name(name) && !listed(STANDARD_NAMES, name)
}

pub(crate) fn is_rust_keyword(name: &str) -> bool {
    listed(RUST_KEYWORDS, name)
}

pub(crate) fn is_variant_name(name: &str) -> bool {
    is_pascal(name) && name != "Self" && name != UNLISTED
}
