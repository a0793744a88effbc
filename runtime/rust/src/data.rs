//! The data in an MCP result: its structured content, or else what its text holds, in any [format](crate::formats).

use std::borrow::Cow;

use serde_json::Value;

use crate::{
    Error, ErrorKind,
    endpoint::Secrets,
    folded,
    formats::{self, Format, Found},
    reply::parse_container,
    result_text::{block_texts, quote, wrapper},
};

/// The data in a result, and how it was found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Data {
    /// The data, as JSON.
    pub value: Value,
    /// The format of the text that held it. `None` if it was structured content.
    pub format: Option<Format>,
    /// There was other text around it.
    pub amid_prose: bool,
}

/// What reading a result's data depends on, apart from the result.
pub(crate) struct DataReader<'a> {
    /// Without it, the format is detected.
    pub format: Option<Format>,
    /// The tool's schema says that its value arrives inside `{"result": ...}`.
    pub wrapped: bool,
    /// Large JSON stays [folded].
    pub keeps_text: bool,
    pub secrets: &'a Secrets,
}

impl DataReader<'_> {
    /// Fails with [`ErrorKind::Decode`] if the result has no data.
    pub fn read(&self, result: &Value) -> Result<Data, Error> {
        let structured = &result["structuredContent"];
        if !structured.is_null() {
            return match wrapper(structured, result) {
                Some(wrapper) => self.read_texts(&wrapper.texts),
                None => Ok(Data { value: self.unwrap(structured.clone()), format: None, amid_prose: false }),
            };
        }
        let texts = Vec::from_iter(block_texts(result).map(Cow::Borrowed));
        // Without this check, a list of images or links would read as an empty list.
        if texts.is_empty() && !result["content"][0].is_null() {
            return Err(no_data("has content blocks, but no text").with_help("read the blocks from `.raw()`"));
        }
        let data = self.read_texts(&texts)?;
        Ok(Data { value: self.unwrap(data.value), ..data })
    }

    fn read_texts(&self, texts: &[Cow<'_, str>]) -> Result<Data, Error> {
        let texts = Vec::from_iter(texts.iter().map(|text| &**text));
        if let Some(value) = self.large_json(&texts) {
            return Ok(Data { value, format: Some(Format::Json), amid_prose: false });
        }
        match formats::parse_blocks(&texts, self.format) {
            Ok(Found { value, format, amid_prose, .. }) => Ok(Data { value, format: Some(format), amid_prose }),
            Err(error) => Err(self.unreadable(&texts, error)),
        }
    }

    /// Reads one large JSON text without building its tree, if the caller only passes it on.
    fn large_json(&self, texts: &[&str]) -> Option<Value> {
        let [text] = texts else { return None };
        let is_wanted =
            self.keeps_text && text.len() > folded::LARGE && matches!(self.format, None | Some(Format::Json));
        let value = is_wanted.then(|| parse_container(text, true))??;
        let may_wrap_text =
            folded::text(&value).map_or(value["result"].is_string(), |json| json.starts_with(r#"{"result":""#));
        (!may_wrap_text).then_some(value)
    }

    fn unreadable(&self, texts: &[&str], error: formats::ParseError) -> Error {
        // The error quotes the start of the text, and may cut a secret in two. So take it from a text without secrets.
        let safe = Vec::from_iter(texts.iter().map(|text| self.secrets.hide(text)));
        let safe = Vec::from_iter(safe.iter().map(String::as_str));
        let error = if safe == texts { Some(error) } else { formats::parse_blocks(&safe, self.format).err() };
        let cause = error.as_ref().map_or_else(|| quote(&safe.join("\n"), self.secrets), ToString::to_string);
        let advice = error.as_ref().and_then(formats::ParseError::help).map(|help| format!("{help}; "));
        no_data(&format!("can't be read as data: {cause}"))
            .with_help(advice.unwrap_or_default() + "`.text()` gives the text")
    }

    fn unwrap(&self, mut value: Value) -> Value {
        if !self.wrapped {
            return value;
        }
        match value.as_object_mut().filter(|fields| fields.len() == 1).and_then(|fields| fields.get_mut("result")) {
            Some(inner) => inner.take(),
            None => folded::only_field(&value, "result").unwrap_or(value),
        }
    }
}

fn no_data(cause: &str) -> Error {
    Error::new(ErrorKind::Decode, format!("the tool ran, but its reply {cause}"))
}
