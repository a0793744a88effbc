//! The options that apply to every script, whichever servers it uses.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use toolbind_codegen::learn::Learner;
use toolbind_project::ApprovalRules;
use toolbind_runtime::layer::Layers;
use toolbind_sandbox::values::ValueStore;
use toolbind_sandbox::{Limits, Policy, TimeZone};

use crate::OnEvent;

/// Start from the default, and set the fields that you need. Apart from `cache`, the default is what `toolbind serve`
/// does without flags.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// How much time, memory and output each script may use.
    pub limits: Limits,
    /// What scripts may call. A call must also pass the policy of the config or SDK folder that the servers came from.
    pub policy: Policy,
    /// Which calls need a person's yes, besides those that the config or SDK folder names.
    pub approval: ApprovalRules,
    /// How long a run waits for a person's answer before it is ended. The default is 15 minutes.
    pub ask_timeout: Duration,
    /// After how long a gateway's `execute` returns while its run goes on. Without it, `execute` waits for the end.
    pub yield_after: Option<Duration>,
    /// After how long without a call a gateway stops a server. Without it, servers run until the gateway ends.
    pub idle_stop: Option<Duration>,
    /// Whether a gateway keeps catalogs and learned shapes in the user's state directory. A server that it has seen
    /// before then starts at its first call. The default is off, although `toolbind serve` turns it on.
    pub cache: bool,
    /// Whether a gateway passes the roots of its stdio host on to the servers that ask. Some servers then work in those
    /// folders, in place of the ones that they were started with. The roots of hosts over HTTP are never passed on.
    pub roots: bool,
    /// Whether runs are recorded in the user's state directory.
    pub history: bool,
    /// The `redis://` or `rediss://` URL of the store that replicas share. It may hold a password.
    pub store: Option<String>,
    /// Where `toolbind.store` keeps values if there is no `store`. The default is this process's memory.
    pub values: Option<Arc<dyn ValueStore>>,
    /// Your own layers. Each call of each script passes through them, once the policies have allowed it.
    pub layers: Layers,
    /// A file to which each call is appended, as a line of JSON.
    pub trace: Option<PathBuf>,
    /// Whether a script is checked against the tools' types before it runs.
    pub typecheck: bool,
    /// TypeScript 7's `tsc`, for that check. The default is the one on `PATH`.
    pub tsc: Option<PathBuf>,
    /// The local time zone of scripts. Without one, it is `serve.timeZone` of the config or SDK folder, or else UTC.
    pub time_zone: Option<TimeZone>,
    /// How many scripts a gateway runs at once. The default is 16.
    pub max_scripts: usize,
    /// How many more may wait for their turn. The default is 256.
    pub max_queue: usize,
    /// Gathers the shapes of results that no schema describes. Without one, a gateway uses its own.
    pub learner: Option<Learner>,
    /// Receives warnings and other events. The default ignores them.
    pub on_event: OnEvent,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            policy: Policy::default(),
            approval: ApprovalRules::default(),
            ask_timeout: Duration::from_secs(15 * 60),
            yield_after: None,
            idle_stop: None,
            cache: false,
            roots: false,
            history: false,
            store: None,
            values: None,
            layers: Layers::new(),
            trace: None,
            typecheck: false,
            tsc: None,
            time_zone: None,
            max_scripts: 16,
            max_queue: 256,
            learner: None,
            on_event: Arc::new(|_| {}),
        }
    }
}

/// A file's policy, in the form that the sandbox enforces.
pub fn sandbox_policy(toolbind_project::Policy { read_only, allow, deny }: toolbind_project::Policy) -> Policy {
    let mut policy = Policy::default();
    (policy.read_only, policy.allow, policy.deny) = (read_only, allow, deny);
    policy
}
