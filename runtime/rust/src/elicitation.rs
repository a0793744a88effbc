//! Questions that a server asks in the middle of a call.

use std::sync::Mutex;

use futures::future::BoxFuture;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::lock;

/// A server's question, from `elicitation/create` or an `input_required` result.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Elicitation {
    /// What to show to the user.
    pub message: String,
    /// The JSON Schema of the form to fill in, if it is a form.
    pub schema: Option<Value>,
    /// The page to visit, if the question is answered in a browser.
    pub url: Option<String>,
}

/// The reply to an [`Elicitation`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Answer {
    /// The form's fields, as an object. A field that is left out gets its schema's default.
    Accept(Value),
    /// The user said no.
    Decline,
    /// The user made no choice.
    Cancel,
}

pub(crate) type OnElicit = Box<dyn Fn(Elicitation) -> BoxFuture<'static, Answer> + Send + Sync>;

/// Puts a server's questions to the caller's handler.
pub(crate) struct Elicitor {
    handler: Option<OnElicit>,
    activity: Mutex<Activity>,
}

#[derive(Default)]
struct Activity {
    open_questions: usize,
    last_answer: Option<Instant>,
}

impl Elicitor {
    pub fn new(handler: Option<OnElicit>) -> Self {
        Self { handler, activity: Mutex::default() }
    }

    pub fn has_handler(&self) -> bool {
        self.handler.is_some()
    }

    /// When a question was last open, which is now if one still is.
    pub fn last_busy(&self) -> Option<Instant> {
        let activity = lock(&self.activity);
        if activity.open_questions > 0 { Some(Instant::now()) } else { activity.last_answer }
    }

    /// The result for a server's `{method, params}`, or `None` for a request that we don't serve.
    pub async fn respond(&self, request: &Value) -> Option<Value> {
        match request["method"].as_str()? {
            "elicitation/create" => Some(self.elicit(&request["params"]).await),
            "roots/list" => Some(json!({ "roots": [] })),
            "ping" => Some(json!({})),
            _ => None,
        }
    }

    async fn elicit(&self, params: &Value) -> Value {
        let answer = match &self.handler {
            Some(handler) => {
                let _open = OpenQuestion::new(&self.activity);
                handler(Elicitation {
                    message: params["message"].as_str().unwrap_or_default().to_owned(),
                    schema: params.get("requestedSchema").cloned(),
                    url: params["url"].as_str().map(str::to_owned),
                })
                .await
            }
            None => Answer::Decline,
        };
        match answer {
            Answer::Accept(Value::Object(mut fields)) => {
                for (name, schema) in params["requestedSchema"]["properties"].as_object().into_iter().flatten() {
                    if let Some(default) = schema.get("default") {
                        fields.entry(name).or_insert_with(|| default.clone());
                    }
                }
                json!({ "action": "accept", "content": fields })
            }
            Answer::Accept(_) => json!({ "action": "accept" }),
            Answer::Decline => json!({ "action": "decline" }),
            Answer::Cancel => json!({ "action": "cancel" }),
        }
    }
}

/// Counts a question as open until it is answered or its call is dropped.
struct OpenQuestion<'a>(&'a Mutex<Activity>);

impl<'a> OpenQuestion<'a> {
    fn new(activity: &'a Mutex<Activity>) -> Self {
        lock(activity).open_questions += 1;
        Self(activity)
    }
}

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        let mut activity = lock(self.0);
        activity.open_questions -= 1;
        activity.last_answer = Some(Instant::now());
    }
}
