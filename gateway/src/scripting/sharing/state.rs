//! Judges from the calls that a server has had whether stopping it would lose something.

use std::collections::BTreeSet;

use serde_json::Value;
use toolbind_codegen::ServerSettings;
use toolbind_runtime::LiveConnection;
use toolbind_runtime::layer::Operation;

#[derive(Default)]
pub(super) struct Calls {
    has_any: bool,
    /// The tools that were called and are not read-only.
    possible_writes: BTreeSet<String>,
}

pub(super) enum Verdict {
    KeepsNothing,
    /// It can't be known whether this tool has left something in the server's memory.
    MayKeepStateOf(String),
    KeepsState,
}

impl Calls {
    pub(super) fn add(&mut self, operation: &Operation) {
        self.has_any = true;
        if !operation.is_read_only() {
            self.possible_writes.insert(operation.name().to_owned());
        }
    }

    /// `tools` gives the server's `tools/list`, which is unpacked only if it is needed.
    pub(super) fn verdict(
        &self,
        connection: LiveConnection,
        settings: &ServerSettings,
        tools: impl FnOnce() -> Vec<Value>,
    ) -> Verdict {
        // By writing `reconnect: true`, the user has said that a new session will do.
        let may_restart = settings.reconnect() == Some(true);
        match (connection, self.possible_writes.first()) {
            (LiveConnection::Stateless, _) => Verdict::KeepsNothing,
            // Ending a session frees next to nothing on this machine, so it is not worth any risk.
            (LiveConnection::Session, _) if self.has_any && !may_restart => Verdict::KeepsState,
            (_, None) => Verdict::KeepsNothing,
            (_, Some(_)) if !may_restart && self.has_known_write(settings, &tools()) => Verdict::KeepsState,
            (_, Some(tool)) => Verdict::MayKeepStateOf(tool.clone()),
        }
    }

    /// Many servers mark no tool at all. That a tool is not marked read-only says something only if others are.
    fn has_known_write(&self, settings: &ServerSettings, tools: &[Value]) -> bool {
        let tells_reads_from_writes = |tool: &Value| {
            tool["annotations"]["readOnlyHint"].is_boolean() || tool["annotations"]["destructiveHint"] == true
        };
        tools.iter().any(tells_reads_from_writes)
            || self.possible_writes.iter().any(|tool| settings.read_only(tool) == Some(false))
    }
}
