//! What a server offers beside its tools: resources, resource templates and prompts.

use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{Error, ErrorKind, Server, layer::OperationKind, lists::List};

/// A resource that a server lists. [`Server::read_resource`] gives its contents.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Resource {
    /// The URI by which it is read.
    pub uri: String,
    /// Its name, which need not be unique.
    pub name: String,
    /// A name to show to people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// What it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Its media type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mime_type: Option<String>,
    /// The other fields that the server sent, such as `size` and `annotations`.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
}

/// A family of resources, whose URIs fit one template.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ResourceTemplate {
    /// An RFC 6570 template, such as `rooms://{id}/log`.
    pub uri_template: String,
    /// Its name, which need not be unique.
    pub name: String,
    /// A name to show to people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// What its resources hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The media type, if all its resources have the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mime_type: Option<String>,
    /// The other fields that the server sent.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
}

/// A prompt that a server lists. [`Server::get_prompt`] gives its messages.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prompt {
    /// The name by which it is fetched.
    pub name: String,
    /// A name to show to people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// What it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The arguments that it takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Vec<PromptArgument>>,
    /// The other fields that the server sent.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
}

/// An argument of a [`Prompt`]. Its value is always a string.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PromptArgument {
    /// Its key among the arguments.
    pub name: String,
    /// What it means.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Whether it must be given. `None` means that it need not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub required: Option<bool>,
    /// The other fields that the server sent.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
}

/// A prompt, with its arguments filled in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PromptResult {
    /// What it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The messages to give to a model, in order.
    pub messages: Vec<PromptMessage>,
    /// The other fields that the server sent, such as `_meta`.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
}

/// One message of a [`PromptResult`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PromptMessage {
    /// `user` or `assistant`.
    pub role: String,
    /// A content block, as the server sent it.
    #[serde(deserialize_with = "object")]
    pub content: Value,
    /// The other fields that the server sent.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
}

fn object<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    Map::deserialize(deserializer).map(Value::Object)
}

impl PromptMessage {
    /// The text of a text block, or of an embedded resource that has text.
    pub fn text(&self) -> Option<&str> {
        self.content["text"].as_str().or(self.content["resource"]["text"].as_str())
    }
}

impl Server {
    /// Reads every page of `resources/list`, with no cache. It is empty if the server declares no resources.
    pub async fn list_resources(&self) -> Result<Vec<Resource>, Error> {
        self.list(OperationKind::Resource, List::Resources).await
    }

    /// Reads every page of `resources/templates/list`, with no cache. It is empty if the server has no templates.
    pub async fn list_resource_templates(&self) -> Result<Vec<ResourceTemplate>, Error> {
        self.list(OperationKind::Resource, List::ResourceTemplates).await
    }

    /// Reads every page of `prompts/list`, with no cache. It is empty if the server declares no prompts.
    pub async fn list_prompts(&self) -> Result<Vec<Prompt>, Error> {
        self.list(OperationKind::Prompt, List::Prompts).await
    }

    /// Fetches a prompt. `arguments` is an object of strings, such as `json!({"city": "Oslo"})`, or `()` for none.
    /// An argument that is null is left out.
    pub async fn get_prompt(&self, name: &str, arguments: impl Serialize) -> Result<PromptResult, Error> {
        let arguments = prompt_arguments(arguments).map_err(|fault| {
            let error = Error::new(ErrorKind::InvalidArguments, format!("invalid arguments, not sent: {fault}"));
            self.for_caller(error, None)
        })?;
        let mut operation = self.operation(OperationKind::Prompt, name);
        *operation.arguments_mut() = arguments;
        let mut prompt: PromptResult = self.decode(self.perform(operation).await)?;
        // This field belongs to the protocol, and only some revisions have it.
        prompt.extra.retain(|field, _| field != "resultType");
        Ok(prompt)
    }

    async fn list<T: DeserializeOwned>(&self, kind: OperationKind, list: List) -> Result<Vec<T>, Error> {
        let mut operation = self.operation(kind, list.method());
        operation.list = Some(list);
        let items = self.perform(operation).await.and_then(|mut result| {
            let missing = || Error::new(ErrorKind::Protocol, format!("the result has no `{}`", list.field()));
            result.get_mut(list.field()).map(Value::take).ok_or_else(missing)
        });
        self.decode(items)
    }
}

fn prompt_arguments(arguments: impl Serialize) -> Result<Map<String, Value>, String> {
    let mut arguments = match serde_json::to_value(arguments).map_err(|error| error.to_string())? {
        Value::Null => Map::new(),
        Value::Object(arguments) => arguments,
        _ => return Err("a prompt's arguments must be an object".to_owned()),
    };
    arguments.retain(|_, value| !value.is_null());
    match arguments.iter().find(|(_, value)| !value.is_string()) {
        Some((name, _)) => Err(format!("`{name}` must be a string, as every argument of a prompt is")),
        None => Ok(arguments),
    }
}
