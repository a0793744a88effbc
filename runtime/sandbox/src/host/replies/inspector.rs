//! The layer that looks at a whole reply, of which the script may get only a part.

use std::sync::{Arc, Mutex, PoisonError};

use toolbind_runtime::layer::{Layer, Next, Operation, Response};
use toolbind_runtime::{Error, Server};

use super::left_out::{self, Block};
use super::quote::{kept, start_of};
use super::{caveat, failed_item};

const FAILED_ITEM_BYTES: usize = 300;

/// Holds what was seen in the latest reply to one request. Clones share it.
#[derive(Clone, Default)]
pub(in crate::host) struct Inspector(Arc<Mutex<Option<Seen>>>);

pub(in crate::host) struct Seen {
    pub(super) server: Server,
    /// The script's name for the tool.
    pub(super) function: String,
    pub(super) is_paged: bool,
    /// The start of the reply's text, or of its line on one item, if that reads as an error although `isError` is not
    /// set. It has no secrets.
    pub(super) error_text: Option<String>,
    /// The content blocks, if the script gets the structured content in their place.
    pub(super) beside: Vec<Block>,
    /// A line of the prose around the data that says that there is more.
    pub(super) caveat: Option<String>,
}

struct Inspecting {
    inspector: Inspector,
    server: Server,
}

impl Inspector {
    /// The layer for a call to `server`. It must come first, so that no note quotes what a later layer has taken out.
    pub fn into_layer(self, server: Server) -> impl Layer {
        Inspecting { inspector: self, server }
    }

    pub fn take(&self) -> Option<Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl Layer for Inspecting {
    async fn call(&self, operation: Operation, next: Next) -> Result<Response, Error> {
        let response = next.run(operation.clone()).await?;
        let failed_item = || {
            let line = self.server.hide_secrets(kept(failed_item::find(&response, &operation)?));
            Some(start_of(&line, FAILED_ITEM_BYTES).to_owned())
        };
        let seen = Seen {
            server: self.server.clone(),
            function: operation.tool().map(|tool| tool.function.to_owned()).unwrap_or_default(),
            is_paged: operation.tool().is_some_and(|tool| tool.paged),
            error_text: response.error_text(&operation).or_else(failed_item),
            beside: left_out::blocks_beside_structured_content(&response, operation.form()),
            caveat: caveat::find(&response, &operation),
        };
        *self.inspector.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(seen);
        Ok(response)
    }
}
