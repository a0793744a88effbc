//! Questions that a server asks in the middle of a call.

use std::sync::{Arc, Mutex};

use futures::future::BoxFuture;
use rmcp::model::{
    ClientCapabilities, ElicitationCapability, FormElicitationCapability, RootsCapabilities, UrlElicitationCapability,
};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::{QuestionKinds, Roots, endpoint::Secrets, lock};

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

/// Takes the `params` of a question.
pub(crate) type OnElicit = Box<dyn Fn(&Value, &Secrets) -> BoxFuture<'static, Answer> + Send + Sync>;

/// Puts a server's questions to the client's own handler, and knows what else the server may ask for.
pub(crate) struct Elicitor {
    /// `None` if the client does not declare roots.
    pub roots: Option<Roots>,
    server: String,
    handler: Option<Arc<OnElicit>>,
    offered: Mutex<QuestionKinds>,
    secrets: Arc<Secrets>,
    activity: Mutex<Activity>,
}

#[derive(Default)]
struct Activity {
    open_questions: usize,
    last_answer: Option<Instant>,
}

impl Elicitor {
    pub fn new(
        server: String,
        handler: Option<OnElicit>,
        offered: Option<QuestionKinds>,
        roots: Option<Roots>,
        secrets: Arc<Secrets>,
    ) -> Self {
        // Offer forms even without a handler. The server then gets "decline" as its answer, instead of failing the
        // call.
        let offered = offered.unwrap_or(QuestionKinds { forms: true, links: handler.is_some() });
        Self {
            roots,
            server,
            handler: handler.map(Arc::new),
            offered: Mutex::new(offered),
            secrets,
            activity: Mutex::default(),
        }
    }

    /// The same handler, with its own record of open questions, so that one tenant's question extends no other's deadline.
    pub fn for_tenant(&self, secrets: Arc<Secrets>) -> Self {
        let (roots, server, handler) = (self.roots.clone(), self.server.clone(), self.handler.clone());
        Self { roots, server, handler, offered: Mutex::new(self.offered()), secrets, activity: Mutex::default() }
    }

    pub fn offered(&self) -> QuestionKinds {
        *lock(&self.offered)
    }

    /// Returns whether any of `kinds` is new.
    pub fn offer_also(&self, kinds: QuestionKinds) -> bool {
        let mut offered = lock(&self.offered);
        let before = *offered;
        *offered = before.or(kinds);
        *offered != before
    }

    /// When a question was last open, which is now if one still is.
    pub fn last_busy(&self) -> Option<Instant> {
        let activity = lock(&self.activity);
        if activity.open_questions > 0 { Some(Instant::now()) } else { activity.last_answer }
    }

    /// The answer of the client's own handler to the `params` of a question.
    pub async fn answer(&self, params: &Value) -> Answer {
        let Some(handler) = &self.handler else {
            let Elicitation { message, url, .. } = Elicitation::without_credentials(params, &self.secrets);
            tracing::warn!(
                server = self.server,
                question = message,
                url,
                "declined a question, for lack of `on_elicit`"
            );
            return Answer::Decline;
        };
        let _open = OpenQuestion::new(&self.activity);
        handler(params, &self.secrets).await
    }

    /// What a server is told of this client, if it can be asked `kinds` of question.
    pub fn capabilities(&self, kinds: QuestionKinds) -> ClientCapabilities {
        let mut elicitation = ElicitationCapability::new();
        if kinds.forms {
            elicitation = elicitation.with_form(FormElicitationCapability::new());
        }
        if kinds.links {
            elicitation = elicitation.with_url(UrlElicitationCapability::new());
        }
        let mut roots = RootsCapabilities::default();
        roots.list_changed = Some(true);
        let mut capabilities = ClientCapabilities::default();
        // An empty capability would mean forms.
        capabilities.elicitation = (kinds.forms || kinds.links).then_some(elicitation);
        capabilities.roots = self.roots.is_some().then_some(roots);
        capabilities
    }

    /// The result for a server's request that is no question, or `None` for one that we don't serve.
    pub fn routine_result(&self, request: &Value) -> Option<Value> {
        match request["method"].as_str()? {
            "roots/list" => Some(json!({ "roots": &*self.roots.as_ref().map(Roots::current).unwrap_or_default() })),
            "ping" => Some(json!({})),
            _ => None,
        }
    }
}

impl Elicitation {
    pub(crate) fn of(params: &Value) -> Self {
        Self {
            message: params["message"].as_str().unwrap_or_default().to_owned(),
            schema: params.get("requestedSchema").cloned(),
            url: params["url"].as_str().map(str::to_owned),
        }
    }

    /// The question in `params`, for a reader who may not know the credentials with which the server was reached.
    pub(crate) fn without_credentials(params: &Value, secrets: &Secrets) -> Self {
        let mut params = params.clone();
        secrets.scrubber().for_catalog().scrub(&mut params);
        Self::of(&params)
    }
}

/// The `params` of a server's `{method, params}`, if it is a question.
pub(crate) fn question_in(request: &Value) -> Option<&Value> {
    (request["method"] == "elicitation/create").then(|| &request["params"])
}

impl Answer {
    /// The result of the question with these `params`.
    pub(crate) fn into_result(self, params: &Value) -> Value {
        match self {
            Self::Accept(Value::Object(mut fields)) => {
                for (name, schema) in params["requestedSchema"]["properties"].as_object().into_iter().flatten() {
                    if let Some(default) = schema.get("default") {
                        fields.entry(name).or_insert_with(|| default.clone());
                    }
                }
                json!({ "action": "accept", "content": fields })
            }
            Self::Accept(_) => json!({ "action": "accept" }),
            Self::Decline => json!({ "action": "decline" }),
            Self::Cancel => json!({ "action": "cancel" }),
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
