//! The three lists that a server has beside its tools, and what differs between them.

use rmcp::model::{Prompt, Resource, ResourceTemplate};
use serde::Deserialize;
use serde_json::{Value, json};
use toolbind_runtime::{Error, ErrorKind, Server};

use super::addresses::{prompt_for_host, uri_for_host};

pub(super) const GET_PROMPT: &str = "prompts/get";
pub(super) const READ_RESOURCE: &str = "resources/read";
/// The fields without which an item is of no use.
const ESSENTIAL_FIELDS: [&str; 7] = ["name", "title", "description", "arguments", "uri", "uriTemplate", "mimeType"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ListKind {
    Prompts,
    Resources,
    Templates,
}

/// A list that a server has just given.
pub(crate) struct Fetched {
    pub items: Vec<Value>,
    /// Whether a URI or a prompt's name holds a credential. It can't be hidden there, since the item would be lost.
    pub has_secret: bool,
}

impl ListKind {
    pub const ALL: [Self; 3] = [Self::Prompts, Self::Resources, Self::Templates];

    pub fn method(self) -> &'static str {
        match self {
            Self::Prompts => "prompts/list",
            Self::Resources => "resources/list",
            Self::Templates => "resources/templates/list",
        }
    }

    /// A rule on fetching the items also holds for their list, as it does in scripts.
    pub fn names_in_rules(self) -> [&'static str; 2] {
        [self.method(), if self == Self::Prompts { GET_PROMPT } else { READ_RESOURCE }]
    }

    /// The field of a result that has the items.
    pub(super) fn field(self) -> &'static str {
        match self {
            Self::Prompts => "prompts",
            Self::Resources => "resources",
            Self::Templates => "resourceTemplates",
        }
    }

    /// The prompt's name, the resource's URI or the template.
    pub(super) fn address(self, item: &Value) -> &str {
        item[self.address_field()].as_str().unwrap_or_default()
    }

    /// An item of `server`, under the address that hosts know it by.
    pub(super) fn for_host(self, server: &str, item: &Value) -> Value {
        let rename = if self == Self::Prompts { prompt_for_host } else { uri_for_host };
        let mut renamed = item.clone();
        renamed[self.address_field()] = rename(server, self.address(item)).into();
        renamed
    }

    /// An item that tells the host's user what is wrong with `server`. MCP has no other way to mark a list as partial.
    ///
    /// Its address is the server's alone, which no real item has.
    pub(super) fn notice(self, server: &str, trouble: &str) -> Value {
        let mut notice = json!({ "name": server, "title": format!("{server} (unavailable)"), "description": trouble });
        if self != Self::Prompts {
            notice[self.address_field()] = uri_for_host(server, "").into();
        }
        notice
    }

    /// Asks the server for every page. Its credentials are hidden, apart from any in an address.
    pub async fn fetch(self, server: &Server) -> Result<Fetched, Error> {
        let listed = match self {
            Self::Prompts => server.list_prompts().await.map(to_json),
            Self::Resources => server.list_resources().await.map(to_json),
            Self::Templates => server.list_resource_templates().await.map(to_json),
        };
        let mut items = match listed {
            // Some servers declare a capability, and have nothing behind it.
            Err(error) if error.is_unknown_list() => Vec::new(),
            listed => listed?,
        };
        let mut has_secret = false;
        for item in &mut items {
            self.make_valid(item)?;
            let address = self.address(item).to_owned();
            server.hide_credentials_in(item);
            if self.address(item) != address {
                has_secret = true;
                item[self.address_field()] = address.into();
            }
        }
        Ok(Fetched { items, has_secret })
    }

    fn address_field(self) -> &'static str {
        match self {
            Self::Prompts => "name",
            Self::Resources => "uri",
            Self::Templates => "uriTemplate",
        }
    }

    /// Drops an item's extras if one is malformed, such as a `size` in words. A host would refuse the whole list for it,
    /// with the items of all other servers.
    fn make_valid(self, item: &mut Value) -> Result<(), Error> {
        let check = |item: &Value| match self {
            Self::Prompts => Prompt::deserialize(item).map(drop),
            Self::Resources => Resource::deserialize(item).map(drop),
            Self::Templates => ResourceTemplate::deserialize(item).map(drop),
        };
        if check(item).is_ok() {
            return Ok(());
        }
        if let Some(fields) = item.as_object_mut() {
            fields.retain(|field, _| ESSENTIAL_FIELDS.contains(&field.as_str()));
        }
        check(item).map_err(|_| Error::new(ErrorKind::Protocol, format!("{} has a malformed item", self.method())))
    }
}

fn to_json<T: serde::Serialize>(items: Vec<T>) -> Vec<Value> {
    items.into_iter().map(|item| json!(item)).collect()
}
