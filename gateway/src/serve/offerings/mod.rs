//! The servers' prompts, resources and resource templates, offered to the host as those of one server.

mod addresses;
mod changes;
mod hint;
mod kind;
mod links;
mod list;
mod page;
mod routing;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::future::join_all;
use rmcp::ErrorData;
use rmcp::model::{ErrorCode, GetPromptResult, JsonObject, ReadResourceResult};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;
use toolbind_runtime::layer::{Next, Operation};
use toolbind_runtime::{Error as CallError, ErrorKind as CallErrorKind, Server};

use self::addresses::{is_on_the_web, rewrite_uri, split_uri};
pub(super) use self::changes::Changes;
pub(crate) use self::kind::{Fetched, ListKind};
use self::kind::{GET_PROMPT, READ_RESOURCE};
use self::links::Links;
use self::list::FollowedList;
use self::page::{Position, page};
use crate::Error;
use crate::scripting::{HostRules, PooledServer, Scripting};

/// How long the end of the gateway waits for lists that are on their way to the cache.
const SAVING_PATIENCE: Duration = Duration::from_secs(1);
/// Keys of `_meta` that start with this describe one connection, such as the server's own name.
const PROTOCOL_META: &str = "io.modelcontextprotocol/";

pub(super) struct Offerings {
    servers: Vec<Arc<PooledServer>>,
    /// One of each kind for each server.
    lists: Vec<Arc<FollowedList>>,
    followers: Vec<AbortOnDropHandle<()>>,
    changes: Changes,
    /// Every script must have this among its layers.
    pub links: Links,
}

impl Offerings {
    /// Follows the lists of each server whenever it runs. It starts none.
    pub fn start(scripting: &Scripting, changes: &Changes) -> Self {
        let servers = Vec::from_iter(scripting.servers().cloned());
        let rules = scripting.host_rules_at_start();
        let (mut lists, mut followers) = (Vec::new(), Vec::new());
        for server in &servers {
            for kind in ListKind::ALL {
                let list = Arc::new(FollowedList::new(server.clone(), kind));
                let following = list.clone().follow(rules.allow(server, kind.names_in_rules()), changes.clone());
                followers.push(AbortOnDropHandle::new(tokio::spawn(following)));
                lists.push(list);
            }
        }
        Self { servers, lists, followers, changes: changes.clone(), links: Links::default() }
    }

    pub async fn stop(&self) {
        let saved = join_all(self.lists.iter().map(|list| list.until_saved()));
        let _ = tokio::time::timeout(SAVING_PATIENCE, saved).await;
        self.followers.iter().for_each(AbortOnDropHandle::abort);
    }

    /// One page of a list, as the result `T` that goes with its `kind`.
    pub async fn list<T: DeserializeOwned>(
        &self,
        scripting: &Scripting,
        kind: ListKind,
        cursor: Option<String>,
    ) -> Result<T, ErrorData> {
        let lists = self.allowed_lists(&current_rules(scripting)?, kind);
        let start = match cursor.filter(|cursor| !cursor.is_empty()) {
            Some(cursor) => {
                let start = Position::of(&cursor, &lists);
                let start = start.ok_or_else(|| ErrorData::invalid_params("that is no cursor of this list", None))?;
                // Another replica may have given the first page.
                join_all(lists.iter().map(|list| list.renew_if_unknown())).await;
                start
            }
            None => {
                lists.iter().for_each(|list| list.forget_shown());
                let follows_notification = self.changes.was_just_signalled(kind);
                join_all(lists.iter().map(|list| list.renew_for_listing(follows_notification))).await;
                Position::default()
            }
        };
        typed(page(kind.field(), &lists, start))
    }

    pub async fn get_prompt(
        &self,
        scripting: &Scripting,
        name: &str,
        arguments: JsonObject,
    ) -> Result<GetPromptResult, ErrorData> {
        let rules = current_rules(scripting)?;
        let (server, name) = self.route_prompt(&rules, name).await?;
        let traced = json!({ "name": name, "arguments": arguments });
        let get = |connection: Server| async move { connection.get_prompt(name, arguments).await };
        let prompt = scripting.send_for_host(&rules, server, GET_PROMPT, traced, get).await;
        let mut prompt = json!(prompt.map_err(|error| failure(server, &error, ErrorCode::INVALID_PARAMS))?);
        for message in prompt["messages"].as_array_mut().into_iter().flatten() {
            let block = &mut message["content"];
            if block["uri"].as_str().is_some_and(is_on_the_web) {
                self.links.note(server.name(), block);
            } else {
                rewrite_uri(server.name(), block);
            }
            block.get_mut("resource").into_iter().for_each(|contents| rewrite_uri(server.name(), contents));
        }
        typed(without_hints(prompt))
    }

    pub async fn read_resource(&self, scripting: &Scripting, uri: &str) -> Result<ReadResourceResult, ErrorData> {
        let rules = current_rules(scripting)?;
        let with_uri = |error: ErrorData| ErrorData { data: Some(json!({ "uri": uri })), ..error };
        let (server, own_uri) = self.route_resource(&rules, uri).await.map_err(with_uri)?;
        let read = |connection| read_whole(connection, own_uri);
        let result = scripting.send_for_host(&rules, server, READ_RESOURCE, json!({ "uri": own_uri }), read).await;
        let mut result = result.map_err(|error| with_uri(failure(server, &error, ErrorCode::RESOURCE_NOT_FOUND)))?;
        let parts = result["contents"].as_array_mut().into_iter().flatten();
        for part in parts.filter(|part| part.is_object()) {
            if part["uri"].is_null() {
                part["uri"] = own_uri.into();
            }
            // A host looks for the URI in the form that it asked in.
            if split_uri(uri).is_some() {
                rewrite_uri(server.name(), part);
            } else {
                self.links.note(server.name(), part);
            }
        }
        typed(without_hints(result))
    }

    fn allowed_lists(&self, rules: &HostRules, kind: ListKind) -> Vec<&Arc<FollowedList>> {
        self.lists.iter().filter(|list| list.kind == kind && rules.allow(&list.server, kind.names_in_rules())).collect()
    }
}

fn current_rules(scripting: &Scripting) -> Result<HostRules, ErrorData> {
    let refusal = |error| format!("no prompt or resource is offered until the rules can be read: {error}");
    scripting.host_rules().map_err(|error| ErrorData::internal_error(refusal(error), None))
}

/// The server's whole result. [`Server::read_resource`] gives only the fields that it knows, and so no `_meta`.
async fn read_whole(connection: Server, uri: &str) -> Result<Value, CallError> {
    let whole = Arc::new(OnceLock::new());
    let slot = whole.clone();
    let keep = move |operation: Operation, next: Next| {
        let slot = slot.clone();
        async move {
            next.run(operation).await.inspect(|response| {
                slot.get_or_init(|| response.json().into_owned());
            })
        }
    };
    connection.with_first_layer(keep).read_resource(uri).await?;
    Ok(whole.get().cloned().unwrap_or_default())
}

/// Drops what a result says of its own connection. A host must not cache it either, since the rules may change.
fn without_hints(mut result: Value) -> Value {
    if let Some(fields) = result.as_object_mut() {
        fields.retain(|field, _| !["resultType", "ttlMs", "cacheScope"].contains(&field.as_str()));
    }
    if let Some(Value::Object(meta)) = result.get_mut("_meta") {
        meta.retain(|key, _| !key.starts_with(PROTOCOL_META));
    }
    result
}

fn typed<T: DeserializeOwned>(result: Value) -> Result<T, ErrorData> {
    serde_json::from_value(result)
        .map_err(|error| ErrorData::internal_error(format!("the server's reply is not valid MCP: {error}"), None))
}

/// A server's code is passed on only if it is about the request. Any other would seem to be about the gateway.
fn failure(server: &PooledServer, error: &CallError, not_found: ErrorCode) -> ErrorData {
    let code = match (error.code().map(ErrorCode), error.kind()) {
        (Some(code), _) if code == ErrorCode::RESOURCE_NOT_FOUND || code == ErrorCode::METHOD_NOT_FOUND => not_found,
        (_, CallErrorKind::InvalidArguments | CallErrorKind::Denied) => ErrorCode::INVALID_PARAMS,
        _ => ErrorCode::INTERNAL_ERROR,
    };
    ErrorData::new(code, Error::of_server(&server.entry, error).to_string(), None)
}
