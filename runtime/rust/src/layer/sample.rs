//! A result's data, for a layer that learns its shape.

use serde_json::Value;

use super::{Form, Operation, Response};
use crate::{
    Data, Error, folded,
    reply::Reply,
    result_text::{block_texts, wrapper},
};

/// A script's call or a page with more text than this is not read a second time, only to be sampled.
const MOST_BYTES: usize = 1 << 20;

impl Response {
    /// What [`Call::data`](crate::Call::data) makes of this result, in the [format](Operation::format) of `operation`:
    /// the data, or the error for a text that holds none.
    ///
    /// There is nothing for a failure, a raw call, a resource, or a result with neither text nor structured content.
    /// Nor is there for a script's call or a page of more than 1 MiB. The data is cut and cleared of credentials as a
    /// [`sample`](Self::sample) is.
    pub fn sample_data(&self, operation: &Operation) -> Option<Result<Data, Error>> {
        let Operation { server, name, decoding, .. } = operation;
        let (decoding, result) = ((*decoding)?, self.folded_json());
        if (decoding.keeps_text || decoding.form == Form::Page) && size(result) > MOST_BYTES {
            return None;
        }
        let reply = Reply::of_tool(self.clone(), server, name, decoding).ok()?;
        let mut data = match reply.data(server, name, decoding) {
            Ok(data) => data,
            Err(error) => return has_text(result).then_some(Err(error)),
        };
        if let Some(json) = folded::text(&data.value) {
            data.value = folded::sample(json);
        }
        // Learning stores the keys of what it sees.
        let scrubber = server.secrets().scrubber();
        if scrubber.is_in_a_key(&data.value) {
            scrubber.scrub(&mut data.value);
        }
        Some(Ok(data))
    }
}

/// The bytes that reading the data may have to go through. Small structured content is parsed already.
fn size(result: &Value) -> usize {
    let structured = &result["structuredContent"];
    match folded::text(structured).or(structured.as_str()) {
        Some(json) => json.len(),
        None => block_texts(result).map(str::len).sum(),
    }
}

fn has_text(result: &Value) -> bool {
    block_texts(result).next().is_some() || wrapper(&result["structuredContent"], result).is_some()
}
