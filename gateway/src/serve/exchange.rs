//! One `tools/call` that starts or continues a run, from the request to its response, on any protocol revision.

use std::collections::BTreeMap;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{CallToolResponse, ElicitRequest, InputRequest, InputRequiredResult};
use rmcp::service::RequestContext;
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::time::Instant;

use super::host::{Channel, ask_peer};
use crate::prompt::Abilities;
use crate::runs::{Action, Asking, Host, HostResponse, RunReply, RunRequest, Runs, Token};

/// The official clients fail a request at its eleventh `input_required` result, and the model then hears nothing.
const MOST_ROUNDS: u32 = 8;
/// The key of our one entry in `inputRequests`.
const INPUT_KEY: &str = "question";

pub(super) struct Exchange {
    runs: Runs,
    channel: Channel,
    abilities: Abilities,
    /// When the response is due.
    deadline: Option<Instant>,
    /// How many `input_required` results the host has had for this request.
    rounds: u32,
    /// Whether the host's cancellation stops the run. A cancelled `wait` leaves it alone.
    owns_run: bool,
    /// The latest token of the run, until the response is ready.
    attending: Option<Token>,
    /// An elicitation on this request's event stream that may still be open.
    asked: Option<Token>,
}

impl Exchange {
    pub fn new(runs: Runs, context: &RequestContext<RoleServer>, time: Option<Duration>, owns_run: bool) -> Self {
        let (channel, abilities) = Channel::of(context);
        let deadline = time.and_then(|time| Instant::now().checked_add(time));
        Self { runs, channel, abilities, deadline, rounds: 0, owns_run, attending: None, asked: None }
    }

    /// What the host can do, and how long it still waits.
    pub fn host(&self) -> Host {
        let asking = match self.channel {
            Channel::Result if self.rounds < MOST_ROUNDS => Asking::InResult,
            Channel::Result => Asking::OutOfRounds,
            Channel::Stream(_) | Channel::Peer(_) => Asking::ByRequest,
        };
        let time_left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        Host { abilities: self.abilities, asking, time_left }
    }

    pub async fn send(&mut self, run: Token, action: Action) -> RunReply {
        self.attending = Some(run.clone());
        self.runs.dispatch(RunRequest { run, action, host: self.host() }).await
    }

    /// Continues a request that had an `input_required` result. Without a response, the host is asked again.
    pub async fn resume(&mut self, state: &str, responses: Option<BTreeMap<String, Value>>) -> RunReply {
        let Some((rounds, run)) = state.split_once(':').and_then(|(rounds, run)| Some((rounds.parse().ok()?, run)))
        else {
            return RunReply::error("This requestState is not one of toolbind's. Nothing was run or sent.");
        };
        self.rounds = rounds;
        let run = Token::from_host(run);
        if let Some(result) = responses.and_then(|mut responses| responses.remove(INPUT_KEY)) {
            let reply = self.send(run.clone(), Action::Deliver { response: HostResponse::Result(result) }).await;
            if !matches!(reply, RunReply::Delivered) {
                return reply;
            }
        }
        self.send(run, Action::Wait).await
    }

    /// Puts the run's elicitations to the host, starting from `reply`, until there is a response to its request.
    pub async fn respond(&mut self, mut reply: RunReply) -> Result<CallToolResponse, String> {
        let response = loop {
            let (run, params) = match reply {
                RunReply::Result(result) => break Ok(result.into()),
                RunReply::Elicit { run, params } => (run, params),
                RunReply::Delivered | RunReply::Withdrawn => break Err("the run's replica gave no result".to_owned()),
            };
            match &self.channel {
                Channel::Result => break self.input_required(&run, params),
                Channel::Peer(peer) => _ = tokio::spawn(ask_peer(peer.clone(), self.runs.clone(), run.clone(), params)),
                Channel::Stream(stream) => {
                    stream.ask(&run, &params);
                    self.asked = Some(run.clone());
                    if matches!(self.send(run.clone(), Action::Follow).await, RunReply::Withdrawn) {
                        self.withdraw();
                    }
                    self.asked = None;
                }
            }
            reply = self.send(run, Action::Wait).await;
        };
        self.attending = None;
        response
    }

    fn input_required(&self, run: &Token, params: Value) -> Result<CallToolResponse, String> {
        let params = serde_json::from_value(params).map_err(|error| format!("the user can't be asked: {error}"))?;
        let requests = BTreeMap::from([(INPUT_KEY.to_owned(), InputRequest::Elicitation(ElicitRequest::new(params)))]);
        let state = format!("{}:{}", self.rounds.saturating_add(1), run.as_str());
        Ok(InputRequiredResult::new(Some(requests), Some(state)).into())
    }

    fn withdraw(&self) {
        if let (Channel::Stream(stream), Some(run)) = (&self.channel, &self.asked) {
            stream.withdraw(run);
        }
    }
}

impl Drop for Exchange {
    /// An exchange that is dropped before its response is ready was cancelled.
    fn drop(&mut self) {
        self.withdraw();
        if let Some(run) = self.attending.take().filter(|_| self.owns_run)
            && let Ok(runtime) = Handle::try_current()
        {
            let (runs, request) = (self.runs.clone(), RunRequest { run, action: Action::Stop, host: Host::default() });
            runtime.spawn(async move { runs.dispatch(request).await });
        }
    }
}
