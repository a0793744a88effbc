//! The web's globals: the modules in `js/web`, and the native functions that they import.
//!
//! `js/web/natives.d.ts` gives each function's type as JavaScript sees it.

use encoding_rs::{Decoder, DecoderResult, Encoding};
use rquickjs::convert::List;
use rquickjs::function::MutFn;
use rquickjs::promise::PromiseState;
use rquickjs::{Ctx, Exception, Function, Object, Promise, Result, TypedArray, Value, qjs};
use unicode_width::UnicodeWidthChar;
use url::{Url, form_urlencoded, quirks};

use super::modules::native_module;

macro_rules! modules {
    ($($file:literal),* $(,)?) => {
        &[$((concat!("web/", $file), include_str!(concat!("../js/web/", $file)))),*]
    };
}

/// Each module's name and source.
pub const MODULES: &[(&str, &str)] = modules![
    "abort.js",
    "clone.js",
    "console.js",
    "date-forms.js",
    "date.js",
    "encoding.js",
    "format.js",
    "heading.js",
    "inspect.js",
    "interface.js",
    "layout.js",
    "literal.js",
    "search-params.js",
    "table.js",
    "url.js",
];

/// Each global's name, and the module that exports it.
///
/// QuickJS itself has `atob`, `btoa`, `DOMException`, `performance` and `queueMicrotask`.
pub const GLOBALS: &[(&str, &str)] = &[
    ("AbortController", "web/abort.js"),
    ("AbortSignal", "web/abort.js"),
    ("Intl", "intl/index.js"),
    ("TextDecoder", "web/encoding.js"),
    ("TextEncoder", "web/encoding.js"),
    ("URL", "web/url.js"),
    ("URLSearchParams", "web/search-params.js"),
    ("console", "web/console.js"),
    ("structuredClone", "web/clone.js"),
];

native_module! {
    /// The module `toolbind:web`.
    Natives:
    "parseUrl" => parse_url,
    "updateUrl" => update_url,
    "parseQuery" => parse_query,
    "serializeQuery" => serialize_query,
    "createDecoder" => create_decoder,
    "encodeUtf8" => encode_utf8,
    "displayWidth" => display_width,
    "kindOf" => kind_of,
    "proxyTarget" => proxy_target,
    "promiseState" => promise_state,
}

fn parse_url(ctx: Ctx<'_>, input: String, base: Option<String>) -> Result<Option<Object<'_>>> {
    let url = match base {
        Some(base) => Url::parse(&base).and_then(|base| base.join(&input)),
        None => Url::parse(&input),
    };
    url.ok().map(|url| url_parts(ctx, &url)).transpose()
}

fn update_url(ctx: Ctx<'_>, href: String, part: String, value: String) -> Result<Object<'_>> {
    let mut url = Url::parse(&href).map_err(|_| Exception::throw_type(&ctx, "Invalid URL"))?;
    // The URL standard says that a setter ignores an invalid value.
    match part.as_str() {
        "protocol" => _ = quirks::set_protocol(&mut url, &value),
        "username" => _ = quirks::set_username(&mut url, &value),
        "password" => _ = quirks::set_password(&mut url, &value),
        "host" => _ = quirks::set_host(&mut url, &value),
        "hostname" => _ = quirks::set_hostname(&mut url, &value),
        "port" => _ = quirks::set_port(&mut url, &value),
        "pathname" => quirks::set_pathname(&mut url, &value),
        "search" => quirks::set_search(&mut url, &value),
        "hash" => quirks::set_hash(&mut url, &value),
        _ => return Err(Exception::throw_type(&ctx, "Not a part of a URL")),
    }
    url_parts(ctx, &url)
}

/// The parts are in the order in which the console prints them.
fn url_parts<'js>(ctx: Ctx<'js>, url: &Url) -> Result<Object<'js>> {
    let parts = Object::new(ctx)?;
    for (name, value) in [
        ("href", quirks::href(url)),
        ("origin", &quirks::origin(url)),
        ("protocol", quirks::protocol(url)),
        ("username", quirks::username(url)),
        ("password", quirks::password(url)),
        ("host", quirks::host(url)),
        ("hostname", quirks::hostname(url)),
        ("port", quirks::port(url)),
        ("pathname", quirks::pathname(url)),
        ("search", quirks::search(url)),
        ("hash", quirks::hash(url)),
    ] {
        parts.set(name, value)?;
    }
    Ok(parts)
}

fn parse_query(query: String) -> Vec<List<(String, String)>> {
    form_urlencoded::parse(query.as_bytes()).into_owned().map(List).collect()
}

fn serialize_query(pairs: Vec<List<(String, String)>>) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs.into_iter().map(|pair| pair.0)).finish()
}

fn create_decoder<'js>(ctx: Ctx<'js>, label: String, fatal: bool, keep_bom: bool) -> Result<Option<Object<'js>>> {
    let Some(encoding) = Encoding::for_label_no_replacement(label.as_bytes()) else {
        return Ok(None);
    };
    let fresh = move || match keep_bom {
        true => encoding.new_decoder_without_bom_handling(),
        false => encoding.new_decoder_with_bom_removal(),
    };
    let mut decoder = fresh();
    let decode = move |bytes: TypedArray<'js, u8>, last: bool| {
        // SAFETY: no JavaScript runs while the bytes are borrowed.
        let bytes = unsafe { bytes.as_bytes() }.unwrap_or_default();
        let text = decode_chunk(&mut decoder, bytes, fatal, last);
        if last {
            decoder = fresh();
        }
        text
    };

    let object = Object::new(ctx.clone())?;
    object.set("encoding", encoding.name().to_ascii_lowercase())?;
    object.set("decode", Function::new(ctx, MutFn::new(decode))?)?;
    Ok(Some(object))
}

fn decode_chunk(decoder: &mut Decoder, bytes: &[u8], fatal: bool, last: bool) -> Option<String> {
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len())?);
    if fatal {
        let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, last);
        return (result == DecoderResult::InputEmpty).then_some(text);
    }
    _ = decoder.decode_to_string(bytes, &mut text, last);
    Some(text)
}

fn encode_utf8(ctx: Ctx<'_>, text: String) -> Result<TypedArray<'_, u8>> {
    // A copy is QuickJS's own memory, so it counts towards the script's limit.
    TypedArray::new_copy(ctx, text)
}

/// The width as Node's console measures it: one character at a time, with each half of a flag emoji two columns wide.
fn display_width(text: String) -> usize {
    text.chars()
        .map(|character| match character {
            '\u{1f1e6}'..='\u{1f1ff}' => 2,
            _ => character.width().unwrap_or(0),
        })
        .sum()
}

fn kind_of<'js>(ctx: Ctx<'js>, object: Object<'js>) -> Value<'js> {
    let raw = ctx.as_raw().as_ptr();
    // SAFETY: every object has a registered class. The atom is ours to free, and the string to own.
    unsafe {
        let class = qjs::JS_GetClassID(object.as_raw());
        let atom = qjs::JS_GetClassName(qjs::JS_GetRuntime(raw), class);
        let name = qjs::JS_AtomToString(raw, atom);
        qjs::JS_FreeAtom(raw, atom);
        Value::from_raw(ctx, name)
    }
}

fn proxy_target(value: Value<'_>) -> Result<Option<Object<'_>>> {
    value.as_proxy().map(|proxy| proxy.target()).transpose()
}

fn promise_state<'js>(ctx: Ctx<'js>, promise: Promise<'js>) -> List<(&'static str, Value<'js>)> {
    let state = match promise.state() {
        PromiseState::Pending => "pending",
        PromiseState::Resolved => "fulfilled",
        PromiseState::Rejected => "rejected",
    };
    // `Promise::result` would count as handling a rejection, which printing it must not.
    // SAFETY: the value is a promise of this context, and the result is a new reference.
    let result = unsafe {
        let result = qjs::JS_PromiseResult(ctx.as_raw().as_ptr(), promise.as_raw());
        Value::from_raw(ctx, result)
    };
    List((state, result))
}
