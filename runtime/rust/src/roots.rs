//! The folders that a client tells its servers to work in.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::watch;

use crate::{Error, ErrorKind};

/// A folder or file that a server should work in. It is advice: nothing keeps the server from using others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Root {
    uri: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// Only a root that was read from JSON has this, such as one that the gateway passes on.
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    meta: Option<Value>,
}

/// A client's [roots](crate::Builder::roots). Clones share the list, so keep one to change it later.
#[derive(Debug, Clone, Default)]
pub struct Roots(watch::Sender<Arc<[Root]>>);

impl Root {
    /// Fails with [`ErrorKind::InvalidArguments`] unless `uri` starts with `file://`, as MCP requires.
    pub fn new(uri: impl Into<String>) -> Result<Self, Error> {
        let uri = uri.into();
        if !uri.starts_with("file://") {
            let message = "a root must be a `file://` URI, such as file:///home/ada/notes";
            return Err(Error::new(ErrorKind::InvalidArguments, message));
        }
        Ok(Self { uri, name: None, meta: None })
    }

    /// The same root, with a name for a server to show.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }
}

impl Roots {
    /// A list that several clients may share.
    pub fn new(roots: impl IntoIterator<Item = Root>) -> Self {
        Self(watch::Sender::new(roots.into_iter().collect()))
    }

    /// Replaces the list. If it differs, the servers that are connected are told.
    pub fn set(&self, roots: impl IntoIterator<Item = Root>) {
        let roots: Arc<[Root]> = roots.into_iter().collect();
        self.0.send_if_modified(|current| std::mem::replace(current, roots.clone()) != roots);
    }

    pub(crate) fn current(&self) -> Arc<[Root]> {
        self.0.borrow().clone()
    }

    pub(crate) fn changes(&self) -> watch::Receiver<Arc<[Root]>> {
        self.0.subscribe()
    }
}
