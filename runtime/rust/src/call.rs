//! One tool call: the value that every generated method returns.

use std::{
    fmt,
    marker::PhantomData,
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures::{StreamExt, TryStreamExt, future::BoxFuture, stream};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{
    CallStream, Error, ErrorKind, Format, Progress, RawResult, Server,
    endpoint::HeldVariables,
    integers::holds_rounded,
    layer::{Form, Layer, Layers, Operation, OperationKind, Response},
    paging::{self, Lookahead},
    reply::{Decoding, Reply},
    request::Options,
    shape::type_name,
    tenant::Lease,
};

/// Prepares a call to `tool`, by its wire name. Nothing is sent until the [`Call`] is awaited.
///
/// `input` must serialise as an object; `()` and `null` are sent as `{}`.
pub fn call_mcp_tool<T>(server: &Server, tool: &str, input: impl Serialize) -> Call<T> {
    let arguments = match serde_json::to_value(input) {
        Ok(Value::Object(arguments)) => Ok(arguments),
        Ok(Value::Null) => Ok(Map::new()),
        Ok(other) => Err(format!("the arguments must be an object, not {}", type_name(&other))),
        Err(error) => Err(format!("the arguments can't be written as JSON: {error}")),
    };
    let target = CallTarget {
        server: server.clone(),
        tool: tool.to_owned(),
        options: Options::default(),
        on_warning: None,
        layers: Layers::new(),
        decoding: Decoding { form: Form::Plain, format: None, as_declared: true, keeps_text: false },
        ahead: 0,
        session: OnceLock::new(),
        _variables: server.hold_variables(),
    };
    let arguments = arguments.map_err(|message| target.for_caller(Error::new(ErrorKind::InvalidArguments, message)));
    Call { target, arguments, types: PhantomData }
}

/// A call that has not been sent yet. Await it for its result `T`; drop the future to cancel it.
#[must_use = "a call is sent only when it is awaited"]
pub struct Call<T, P = ()> {
    target: CallTarget,
    arguments: Result<Map<String, Value>, Error>,
    types: PhantomData<fn() -> (T, P)>,
}

/// Marks a [`Call`] to a tool that pages, with items of type `I`.
#[derive(Debug)]
pub struct Paged<I>(PhantomData<I>);

/// Like [`Paged`], for a tool whose pages are not what a plain call gives, but the [data](Call::data) `D` in that.
#[derive(Debug)]
pub struct PagedData<I, D>(PhantomData<(I, D)>);

impl<T, P> Call<T, P> {
    /// Sets the deadline, in place of the client's. When paging, each page gets it anew.
    ///
    /// Each progress notification restarts it, up to ten times its length in all.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.target.options.timeout = Some(timeout);
        self
    }

    /// Sets how often the call is tried at most, in place of [the client's limit](crate::Builder::max_tries). When
    /// paging, each page gets so many tries.
    pub fn max_tries(mut self, tries: u32) -> Self {
        self.target.options.max_tries = Some(tries);
        self
    }

    /// Sends an HTTP header with this call, and with each of its pages.
    ///
    /// A credential, such as `Authorization`, `Cookie` or `X-Api-Key`, takes the call to that tenant's session, as
    /// [`Server::with_header`] does. So does a header that replaces one of the client's. Any other, such as
    /// `traceparent`, goes with the call's own request alone.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.target.server.add_call_header(&name.into(), &value.into());
        self
    }

    /// Adds an entry to the request's `_meta`, also for each page. A key that the protocol needs, such as
    /// `progressToken`, fails the call.
    pub fn meta(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.target.options.extras.meta.insert(key.into(), value.into());
        self
    }

    /// Calls `report` for each progress notification. It should return quickly.
    pub fn on_progress(mut self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.target.options.on_progress = Some(Arc::new(report));
        self
    }

    /// Calls `report` when the call succeeds but may not be right, as when a list shrinks while it is paged.
    ///
    /// Without it, a warning is logged through `tracing`.
    pub fn on_warning(mut self, report: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.target.on_warning = Some(Box::new(report));
        self
    }

    /// Adds a [layer](crate::layer) for this call alone. A call's layers come before its client's.
    pub fn layer(mut self, layer: impl Layer) -> Self {
        self.target.layers = self.target.layers.layer(layer);
        self
    }

    /// Decodes the result as `U`, whatever the tool declares.
    pub fn decode<U>(mut self) -> Call<U, P> {
        self.target.decoding.as_declared = false;
        self.retype()
    }

    /// Gives the result's data as `U`: its structured content, or else what its text holds, such as JSON, Python's
    /// values or a table. A reply that has no data is an [`ErrorKind::Decode`] error, which quotes it.
    pub fn data<U>(self) -> Call<U> {
        self.in_form(Form::Data)
    }

    /// Gives all the text of the result: its text blocks and embedded text, joined by line breaks.
    pub fn text(self) -> Call<String> {
        self.in_form(Form::Text)
    }

    /// States the format in which [`data`](Call::data), [`pages`](Call::pages) and [`items`](Call::items) read the text.
    /// It wins over the tool's `format` setting.
    pub fn format(mut self, format: Format) -> Self {
        self.target.decoding.format = Some(format);
        self
    }

    /// Has [`pages`](Call::pages) and [`items`](Call::items) keep up to this many pages under way, besides the one that
    /// the caller has. They give the same values in the same order. The default is 0, and the most is 64.
    ///
    /// The pages are fetched on a tokio task, which dropping the stream cancels. If the tool is not safe to repeat, the
    /// stream fails with [`ErrorKind::InvalidArguments`].
    pub fn ahead(mut self, pages: usize) -> Self {
        self.target.ahead = pages;
        self
    }

    /// Makes [`pages`](Call::pages) and [`items`](Call::items) available, with items of type `I`.
    pub fn paged<I>(mut self) -> Call<T, Paged<I>> {
        // The pager must look at the items, so it needs the reply parsed.
        self.target.decoding.keeps_text = false;
        self.retype()
    }

    /// Like [`paged`](Call::paged), with pages of type `D`.
    pub fn paged_data<I, D>(self) -> Call<T, PagedData<I, D>> {
        self.paged::<I>().retype()
    }

    /// Sends the call, and gives the whole MCP result, even one that has `isError` set.
    pub fn raw(self) -> impl Future<Output = Result<RawResult, Error>> + Send + 'static + use<T, P>
    where
        T: 'static,
        P: 'static,
    {
        let Self { target, arguments, .. } = self;
        async move {
            let response = target.send(arguments?, None).await;
            let raw = response.and_then(|response| RawResult::of(response, target.decoding));
            let raw = raw.map_err(|error| target.for_caller(error))?;
            raw.structured_content().into_iter().for_each(|value| target.warn_if_rounded(value));
            Ok(raw)
        }
    }

    fn in_form<U>(mut self, form: Form) -> Call<U> {
        self.target.decoding = Decoding { form, as_declared: false, ..self.target.decoding };
        self.retype()
    }

    fn retype<U, Q>(self) -> Call<U, Q> {
        Call { target: self.target, arguments: self.arguments, types: PhantomData }
    }
}

impl Call<Value> {
    /// Leaves a large value as text, for a caller that only passes it on. The value, the raw result and an error's raw
    /// result must then be read with [`json_text`](crate::json_text). For the sandbox; not a stable interface.
    #[doc(hidden)]
    pub fn keep_text(mut self) -> Self {
        self.target.decoding.keeps_text = true;
        self
    }
}

impl Call<Value, Paged<Value>> {
    /// Pages [ahead](Call::ahead) for a caller that makes each call itself. It gives each page, or with `wants_items`
    /// the array of its items. For the sandbox; not a stable interface.
    #[doc(hidden)]
    pub fn lookahead(self, wants_items: bool) -> Result<Lookahead<Value>, Error> {
        paging::lookahead(self.target, self.arguments, wants_items)
    }
}

impl<T, I> Call<T, Paged<I>> {
    /// Each page in turn. Without [`ahead`](Call::ahead), a page is fetched only when it is asked for.
    pub fn pages(self) -> CallStream<T>
    where
        T: DeserializeOwned + Send + 'static,
    {
        paging::pages(self.target, self.arguments)
    }

    /// The items of each page in turn, a page at a time.
    pub fn batches(self) -> CallStream<Vec<I>>
    where
        I: DeserializeOwned + Send + 'static,
    {
        paging::batches(self.target, self.arguments)
    }

    /// The items of all pages, one by one. Without [`ahead`](Call::ahead), a page is fetched only when the one before
    /// is used up.
    pub fn items(self) -> CallStream<I>
    where
        I: DeserializeOwned + Send + 'static,
    {
        CallStream::new(self.batches().map_ok(|batch| stream::iter(batch).map(|item| Ok((item, false)))).try_flatten())
    }
}

impl<T, I, D> Call<T, PagedData<I, D>> {
    /// The data of each page in turn. Without [`ahead`](Call::ahead), a page is fetched only when it is asked for.
    pub fn pages(self) -> CallStream<D>
    where
        D: DeserializeOwned + Send + 'static,
    {
        self.retype::<D, Paged<I>>().pages()
    }

    /// The items of each page in turn, a page at a time.
    pub fn batches(self) -> CallStream<Vec<I>>
    where
        I: DeserializeOwned + Send + 'static,
    {
        self.retype::<D, Paged<I>>().batches()
    }

    /// The items of all pages, one by one. Without [`ahead`](Call::ahead), a page is fetched only when the one before
    /// is used up.
    pub fn items(self) -> CallStream<I>
    where
        I: DeserializeOwned + Send + 'static,
    {
        self.retype::<D, Paged<I>>().items()
    }
}

impl<T: DeserializeOwned + Send + 'static, P> IntoFuture for Call<T, P> {
    type Output = Result<T, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { target, arguments, .. } = self;
        Box::pin(async move {
            let reply = target.reply(arguments?).await;
            reply.and_then(|reply| reply.decode("")).map_err(|error| target.for_caller(error))
        })
    }
}

impl<T, P> fmt::Debug for Call<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("server", &self.target.server.name())
            .field("tool", &self.target.tool)
            .finish_non_exhaustive()
    }
}

pub(crate) type OnWarning = Box<dyn Fn(&str) + Send + Sync>;

/// The part of a call that is the same for every page and every result type.
pub(crate) struct CallTarget {
    pub server: Server,
    pub tool: String,
    options: Options,
    on_warning: Option<OnWarning>,
    layers: Layers,
    pub decoding: Decoding,
    /// How many pages may be fetched before the caller asks for them.
    pub ahead: usize,
    /// Keeps a tenant's session open from the first page to the last, since a cursor may be valid only there.
    session: OnceLock<Option<Lease>>,
    /// Keeps the endpoint's variables as they were when the call was made.
    _variables: HeldVariables,
}

impl CallTarget {
    fn send(
        &self,
        arguments: Map<String, Value>,
        decoding: Option<Decoding>,
    ) -> BoxFuture<'_, Result<Response, Error>> {
        self.send_through(&self.server, arguments, decoding)
    }

    /// `server` is a handle on the call's own connection, which may have other layers.
    pub fn send_through<'a>(
        &'a self,
        server: &'a Server,
        arguments: Map<String, Value>,
        decoding: Option<Decoding>,
    ) -> BoxFuture<'a, Result<Response, Error>> {
        // Boxed, so that the state machine is compiled here once, not in each generated crate.
        Box::pin(async move {
            // If there is no session to be had, the request reports why, unless a layer answers it first.
            self.session.get_or_init(|| self.server.tenant().lease().ok());
            let operation = Operation {
                server: server.clone(),
                kind: OperationKind::Tool,
                list: None,
                name: self.tool.clone(),
                arguments: Arc::new(arguments),
                options: self.options.clone(),
                decoding,
            };
            crate::trace::run(self.layers.before(server.call_path()), operation).await
        })
    }

    pub async fn reply(&self, arguments: Map<String, Value>) -> Result<Reply, Error> {
        self.reply_in(self.send(arguments, Some(self.decoding)).await?)
    }

    pub fn reply_in(&self, response: Response) -> Result<Reply, Error> {
        let reply = Reply::in_form(response, &self.server, &self.tool, self.decoding)?;
        self.warn_if_rounded(reply.value());
        reply.conform_as_declared(&self.server, &self.tool, self.decoding)
    }

    /// The format that the call or else the tool's setting states.
    pub fn format(&self) -> Option<Format> {
        self.decoding.format.or(self.server.tool(&self.tool).format)
    }

    /// Reports a warning to the caller's `on_warning`, or else to `tracing`.
    pub fn warn(&self, doubt: &str) {
        let message = format!("{}.{}: {doubt}", self.server.name(), self.tool);
        match &self.on_warning {
            Some(report) => report(&message),
            None => log_warning(&message),
        }
    }

    /// Has later warnings go to `hold`, and gives what would have reported them.
    pub fn divert_warnings(&mut self, hold: impl Fn(&str) + Send + Sync + 'static) -> OnWarning {
        self.on_warning.replace(Box::new(hold)).unwrap_or_else(|| Box::new(log_warning))
    }

    pub fn warn_if_rounded(&self, value: &Value) {
        if holds_rounded(value) {
            self.warn("the result has an integer past 64 bits, whose last digits were rounded");
        }
    }

    /// Makes an error ready for the caller of this tool.
    pub fn for_caller(&self, error: Error) -> Error {
        let error = if says_tool_is_unknown(&error, &self.tool) {
            error.with_help("the server no longer has this tool; regenerate the bindings with `toolbind generate`")
        } else {
            error
        };
        self.server.for_caller(error, Some(&self.tool))
    }
}

fn log_warning(message: &str) {
    tracing::warn!("{message}");
}

/// Whether an error says that the tool does not exist. MCP has no code for that, so look for the wording that servers'
/// SDKs use.
fn says_tool_is_unknown(error: &Error, tool: &str) -> bool {
    if !matches!(error.kind(), ErrorKind::Tool | ErrorKind::InvalidArguments | ErrorKind::Protocol) {
        return false;
    }
    let text = error.message().to_lowercase().replace(['\'', '"', '`', ':'], "");
    let subjects = ["tool".to_owned(), format!("tool {}", tool.to_lowercase().replace(':', ""))];
    let is_missing =
        |subject: &String| ["not found", "does not exist"].iter().any(|end| text.contains(&format!("{subject} {end}")));
    text.contains("unknown tool") || text.contains("no such tool") || subjects.iter().any(is_missing)
}
