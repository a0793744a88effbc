//! The rules of one run: which reply a host gets next, and which request may end a pause. Nothing here waits.

use std::time::{Duration, Instant};

use rmcp::model::{ContentBlock, ErrorCode};
use serde_json::Value;
use tokio::sync::oneshot;
use toolbind_sandbox::Event;

use super::RunTools;
use super::arguments::are_same;
use super::messages::{Asking, Host, HostResponse, RunReply, Token};
use super::pause::{Resolution, Subject};
use super::results::{Ending, News, approve_step, wait_step};
use super::tokens::{Cursor, Grant, Purpose, Tokens};
use super::unfinished::UnfinishedWrites;
use crate::prompt::{Decision, visible_json};

/// The most bytes of arguments that can go by `approve`. The model must repeat them, and an HTTP request must hold them.
const LONGEST_ARGUMENTS: usize = 60_000;
const MOST_NOTES: usize = 20;
/// How much of a host's error is passed on.
const QUOTED_BYTES: usize = 200;
/// The errors with which clients say that they can't elicit after all.
const NOT_SUPPORTED: [ErrorCode; 3] =
    [ErrorCode::INVALID_REQUEST, ErrorCode::METHOD_NOT_FOUND, ErrorCode::INVALID_PARAMS];

/// A reply, with the token in it if it has one.
pub(super) type Reply = (RunReply, Option<Token>);

pub(super) struct RunState {
    tokens: Tokens,
    tools: RunTools,
    ask_timeout: Duration,
    output: String,
    notes: Vec<String>,
    ended_calls: usize,
    /// Whether it waits for its turn, at its start or after a pause.
    pub is_queued: bool,
    pause: Option<Pause>,
    pauses_so_far: u64,
    /// The host said that it could elicit, and then refused to. Approvals go by `approve` from then on.
    host_refuses_forms: bool,
    stop_reason: Option<String>,
    ending: Option<(Instant, Ending)>,
}

struct Pause {
    number: u64,
    subject: Subject,
    /// Chosen by the first request that meets the pause. A question that is put to the user is never the model's to answer.
    route: Option<Route>,
    resolve: oneshot::Sender<Resolution>,
}

enum Route {
    Elicitation,
    ApproveTool(Token),
}

impl RunState {
    pub fn new(tokens: Tokens, tools: RunTools, ask_timeout: Duration) -> Self {
        Self {
            tokens,
            tools,
            ask_timeout,
            output: String::new(),
            notes: Vec::new(),
            ended_calls: 0,
            is_queued: true,
            pause: None,
            pauses_so_far: 0,
            host_refuses_forms: false,
            stop_reason: None,
            ending: None,
        }
    }

    pub fn observe(&mut self, event: Event<'_>) {
        match event {
            Event::Output { text, .. } => self.output.push_str(text),
            Event::Call { .. } => self.ended_calls += 1,
            _ => {}
        }
    }

    pub fn add_note(&mut self, note: String) {
        if self.notes.len() < MOST_NOTES && self.notes.last() != Some(&note) {
            self.notes.push(note);
        }
    }

    /// Begins a pause. The receiver fails if the run is stopped instead.
    pub fn begin_pause(&mut self, subject: Subject) -> oneshot::Receiver<Resolution> {
        let (resolve, resolution) = oneshot::channel();
        if self.stop_reason.is_none() {
            self.pauses_so_far += 1;
            self.pause = Some(Pause { number: self.pauses_so_far, subject, route: None, resolve });
        }
        resolution
    }

    /// Ends the pause if no request has. Its tokens decide nothing from now on.
    pub fn withdraw_pause(&mut self) {
        self.pause = None;
    }

    /// Tells the driver to end the run. `reason` becomes the script's error.
    pub fn stop(&mut self, reason: String) {
        let unanswered = self.pause.take().map(|pause| format!("; it was waiting for {}", pause.subject.describe()));
        self.stop_reason.get_or_insert(reason + &unanswered.unwrap_or_default());
    }

    /// Stops the run, unless its pause has just been resolved.
    pub fn stop_if_paused(&mut self, reason: String) {
        if self.pause.is_some() {
            self.stop(reason);
        }
    }

    pub fn stop_reason(&self) -> Option<String> {
        self.stop_reason.clone()
    }

    pub fn end(&mut self, ending: Ending) {
        self.pause = None;
        self.ending = Some((Instant::now(), ending));
    }

    /// `None` until the run has ended.
    pub fn age_and_size_of_result(&self) -> Option<(Duration, usize)> {
        self.ending.as_ref().map(|(time, ending)| (time.elapsed(), ending.bytes + self.output.len()))
    }

    pub fn has_given_tokens(&self) -> bool {
        !self.tokens.is_empty()
    }

    pub fn grant(&self, token: &Token) -> Option<Grant> {
        self.tokens.grant(token)
    }

    /// What to tell the holder of `since`, or `None` if there is nothing for it to do yet.
    pub fn next_reply(&mut self, since: Grant, host: Host, unfinished: &UnfinishedWrites) -> Option<Reply> {
        if let Some((_, ending)) = &self.ending {
            return Some((RunReply::Result(ending.to_result(&self.news(since.seen, None))), None));
        }
        let pause = self.pause.as_ref()?;
        let (number, is_new) = (pause.number, pause.route.is_none());
        let is_approval = matches!(pause.subject, Subject::Approval { .. });
        let by_tool = match pause.route {
            Some(Route::ApproveTool(_)) => true,
            Some(Route::Elicitation) => false,
            None => is_approval && (self.host_refuses_forms || !host.abilities.forms),
        };
        if by_tool {
            return self.offer_approve(since, unfinished);
        }
        // The host still has our request, and its user is thinking.
        if !is_new && since.pause == Some(number) && host.asking == Asking::ByRequest {
            return None;
        }
        let params = match pause.subject.elicitation(host) {
            Ok(params) => params,
            Err(why) if is_new => return self.give_up_asking(why),
            Err(_) => return None,
        };
        if host.asking == Asking::OutOfRounds && !self.tools.wait {
            return self.give_up_asking("the host allows no more questions in one request".to_owned());
        }
        self.pause.as_mut()?.route = Some(Route::Elicitation);
        if host.asking == Asking::OutOfRounds {
            return Some(self.yield_reply(since, unfinished));
        }
        // The model sees no elicitation, so the output since its last result is still to be given.
        let token = self.tokens.give(Grant { purpose: Purpose::Answer, pause: Some(number), seen: since.seen });
        Some((RunReply::Elicit { run: token.clone(), params }, Some(token)))
    }

    /// The result for a request that must return although the run goes on.
    pub fn yield_reply(&mut self, since: Grant, unfinished: &UnfinishedWrites) -> Reply {
        let why = match &self.pause {
            Some(pause) => format!("The run is paused: it waits for {}.", pause.subject.describe()),
            None if self.is_queued => "The run waits for its turn, behind other scripts.".to_owned(),
            None => match self.ended_calls {
                // "0 calls so far" would suggest that a call which is under way had not been sent.
                0 => "The run is still going (no call has ended yet).".to_owned(),
                1 => "The run is still going (1 call so far).".to_owned(),
                count => format!("The run is still going ({count} calls so far)."),
            },
        };
        let token = self.tokens.give(Grant { purpose: Purpose::Wait, pause: since.pause, seen: self.cursor() });
        let result = self.news(since.seen, unfinished.note()).followed_by(&wait_step(&token, &why));
        (RunReply::Result(result), Some(token))
    }

    /// Lets the held call go, or else gives the content that says why not. A refusal leaves the run as it was.
    pub fn approve(&mut self, token: &Token, grant: Grant, tool: &str, given: &Value) -> Result<(), Vec<ContentBlock>> {
        let refusal = |text: String| vec![ContentBlock::text(text)];
        if let Some(Pause { subject: Subject::Approval { name, arguments, .. }, .. }) =
            self.pause_decided_by(grant, Purpose::Approve)
        {
            if tool != name || !are_same(arguments, given) {
                let step = approve_step(token, name, arguments, self.ask_timeout);
                return Err(refusal(format!(
                    "Nothing was sent: that is not the call that the run waits with.\n{step}"
                )));
            }
            self.resolve(Resolution::Decided(Decision::Allow));
            return Ok(());
        }
        let why = if grant.purpose == Purpose::Approve {
            "Nothing more was sent: this approval has been used, or its call was given up."
        } else {
            "Nothing was sent: this `run` was not given for approve."
        };
        let Some((_, ending)) = &self.ending else { return Err(refusal(wait_step(token, why))) };
        let heading = ContentBlock::text(format!("{why} The run has ended:"));
        let content = ending.to_result(&self.news(grant.seen, None)).content;
        Err([heading].into_iter().chain(content).collect())
    }

    /// Takes the host's response to an elicitation. One that comes late, twice or with the model's token has no effect.
    pub fn deliver(&mut self, token: &Token, grant: Grant, response: HostResponse) {
        let Some(pause) = self.pause_decided_by(grant, Purpose::Answer) else { return };
        let is_approval = matches!(pause.subject, Subject::Approval { .. });
        match response {
            HostResponse::Result(result) => {
                let resolution = pause.subject.resolve(&result);
                self.resolve(resolution);
            }
            // Any other error, such as a dialog's timeout, must not hand the decision to the model.
            HostResponse::Error { code, .. }
                if is_approval && NOT_SUPPORTED.iter().any(|known| i64::from(known.0) == code) =>
            {
                self.host_refuses_forms = true;
                self.pause.iter_mut().for_each(|pause| pause.route = None);
            }
            HostResponse::Error { message, .. } => {
                let message = visible_json(&Value::from(&message[..message.floor_char_boundary(QUOTED_BYTES)]));
                self.resolve(Resolution::Unasked(format!("the host failed to ask: {message}")));
            }
        }
        self.tokens.mark_answered(token);
    }

    /// How the elicitation that was sent with `token` ended, or `None` while it is open.
    pub fn end_of_elicitation(&self, token: &Token, grant: Grant) -> Option<RunReply> {
        if self.grant(token).is_some_and(|grant| grant.purpose == Purpose::Answered) {
            return Some(RunReply::Delivered);
        }
        self.pause_decided_by(grant, Purpose::Answer).is_none().then_some(RunReply::Withdrawn)
    }

    /// The current pause, if `grant` was given to decide it in this way.
    fn pause_decided_by(&self, grant: Grant, purpose: Purpose) -> Option<&Pause> {
        let pause = self.pause.as_ref()?;
        let wanted = match pause.route.as_ref()? {
            Route::Elicitation => Purpose::Answer,
            Route::ApproveTool(_) => Purpose::Approve,
        };
        (grant.pause == Some(pause.number) && grant.purpose == purpose && purpose == wanted).then_some(pause)
    }

    fn offer_approve(&mut self, since: Grant, unfinished: &UnfinishedWrites) -> Option<Reply> {
        if !self.tools.approve {
            let why = "this host can't ask, and toolbind lists the tool `approve` only if a rule asks for approval \
                when it starts: restart toolbind";
            return self.give_up_asking(why.to_owned());
        }
        let seen = self.cursor();
        let Pause { number, subject: Subject::Approval { name, arguments, .. }, route, .. } = self.pause.as_mut()?
        else {
            return None;
        };
        let size = visible_json(arguments).len();
        if size > LONGEST_ARGUMENTS {
            let why = format!("its arguments have {size} bytes, and `approve` takes at most {LONGEST_ARGUMENTS}");
            return self.give_up_asking(why);
        }
        let token = match route {
            Some(Route::ApproveTool(token)) => token.clone(),
            _ => self.tokens.give(Grant { purpose: Purpose::Approve, pause: Some(*number), seen }),
        };
        *route = Some(Route::ApproveTool(token.clone()));
        let step = approve_step(&token, name, arguments, self.ask_timeout);
        Some((RunReply::Result(self.news(since.seen, unfinished.note()).followed_by(&step)), Some(token)))
    }

    /// Ends the pause with no answer. The run goes on, so there is no reply yet.
    fn give_up_asking(&mut self, why: String) -> Option<Reply> {
        self.resolve(Resolution::Unasked(why));
        None
    }

    fn resolve(&mut self, resolution: Resolution) {
        if let Some(pause) = self.pause.take() {
            // The driver has stopped listening only if the run has ended, and its outcome then says what was sent.
            let _ = pause.resolve.send(resolution);
        }
    }

    fn cursor(&self) -> Cursor {
        Cursor { output_bytes: self.output.len(), notes: self.notes.len() }
    }

    fn news(&self, seen: Cursor, last_note: Option<String>) -> News<'_> {
        News {
            output: &self.output[seen.output_bytes..],
            notes: self.notes[seen.notes..].iter().cloned().chain(last_note).collect(),
            follows_output: seen.output_bytes > 0,
        }
    }
}
