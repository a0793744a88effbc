//! The two languages that hosts' files are written in: what a text means, its tokens, and how a value is written.

use std::ops::Range;

use jsonc_parser::tokens::Token as JsonToken;
use serde_json::Value;
use toml_parser::lexer::TokenKind as TomlToken;

pub(super) const BOM: char = '\u{feff}';

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// With comments and trailing commas.
    Json,
    Toml,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Open,
    Close,
    Comma,
    /// The `:` or `=` after a key.
    Assign,
    Comment,
    /// A whole key, or a whole value that has no brackets.
    Word,
}

/// What lies between two tokens is white space.
#[derive(Clone)]
pub(super) struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
}

impl Syntax {
    pub(super) fn of(text: &str) -> Self {
        if text.trim_start_matches(BOM).trim_start().starts_with(['{', '/']) { Self::Json } else { Self::Toml }
    }

    /// What a text means. The error completes "the file ...", and never quotes it.
    pub(super) fn read(self, text: &str) -> Result<Value, String> {
        let text = text.trim_start_matches(BOM);
        match self {
            Self::Json => jsonc_parser::parse_to_serde_value(text, &Default::default())
                .map_err(|error| format!("is not valid JSON: {error}")),
            Self::Toml => toml::from_str(text).map_err(|error| {
                let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
                format!("is not valid TOML: {} on line {}", error.message(), before.matches('\n').count() + 1)
            }),
        }
    }

    pub(super) fn tokens(self, text: &str) -> Option<Vec<Token>> {
        match self {
            Self::Json => json_tokens(text),
            Self::Toml => Some(toml_tokens(text)),
        }
    }

    /// The names in a key as it is written, without quotes and escapes. Only TOML's dotted keys have several.
    pub(super) fn names(self, key: &str) -> Option<Vec<String>> {
        let sample = match self {
            Self::Json => format!("{{{key}:0}}"),
            Self::Toml => format!("{key}=0"),
        };
        let sample = self.read(&sample).ok()?;
        let (mut names, mut rest) = (Vec::new(), &sample);
        while let Some((name, below)) = rest.as_object().and_then(|table| table.iter().next()) {
            names.push(name.clone());
            rest = below;
        }
        Some(names)
    }
}

fn json_tokens(text: &str) -> Option<Vec<Token>> {
    let mut scanner = jsonc_parser::Scanner::new(text, &Default::default());
    let mut tokens = Vec::new();
    while let Some(token) = scanner.scan().ok()? {
        let kind = match token {
            JsonToken::OpenBrace | JsonToken::OpenBracket => Kind::Open,
            JsonToken::CloseBrace | JsonToken::CloseBracket => Kind::Close,
            JsonToken::Comma => Kind::Comma,
            JsonToken::Colon => Kind::Assign,
            JsonToken::CommentLine(_) | JsonToken::CommentBlock(_) => Kind::Comment,
            _ => Kind::Word,
        };
        tokens.push(Token { kind, range: scanner.token_start()..scanner.token_end() });
    }
    Some(tokens)
}

fn toml_tokens(text: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    for token in toml_parser::Source::new(text).lex() {
        let range = token.span().start()..token.span().end();
        let kind = match token.kind() {
            TomlToken::Whitespace | TomlToken::Newline | TomlToken::Eof => continue,
            TomlToken::LeftCurlyBracket | TomlToken::LeftSquareBracket => Kind::Open,
            TomlToken::RightCurlyBracket | TomlToken::RightSquareBracket => Kind::Close,
            TomlToken::Comma => Kind::Comma,
            TomlToken::Equals => Kind::Assign,
            TomlToken::Comment => Kind::Comment,
            _ => Kind::Word,
        };
        match tokens.last_mut() {
            // The lexer splits `a."b"`, `1.5` and a date with a time into parts.
            Some(last)
                if (last.kind, kind) == (Kind::Word, Kind::Word)
                    && !text[last.range.end..range.start].contains('\n') =>
            {
                last.range.end = range.end;
            }
            _ => tokens.push(Token { kind, range }),
        }
    }
    tokens
}

/// A dotted key of TOML.
pub(super) fn toml_key(names: &[String]) -> String {
    let is_bare =
        |name: &str| !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
    let written = names.iter().map(|name| if is_bare(name) { name.clone() } else { toml_value(&name.as_str().into()) });
    written.collect::<Vec<_>>().join(".")
}

/// A value of TOML, on one line.
pub(super) fn toml_value(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(toml_value).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let field = |(name, value)| format!("{} = {}", toml_key(std::slice::from_ref(name)), toml_value(value));
            format!("{{ {} }}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        // TOML writes these as JSON does, except that it also escapes DEL.
        _ => value.to_string().replace('\u{7f}', "\\u007f"),
    }
}
