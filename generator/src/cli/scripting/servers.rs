//! The servers that scripts can use. Each is bound when a script first uses it, and then stays.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::future::join_all;
use tokio::sync::OnceCell;
use toolbind_sandbox::Binding;

use super::globals;
use crate::cli::failure::{Failure, Status};
use crate::cli::source::{Bound, Origin, Target};
use crate::cli::terminal::Spinner;
use crate::model::ServerModel;

pub(super) struct Servers {
    members: Vec<Arc<Member>>,
}

pub(super) struct Member {
    target: Target,
    pub global: String,
    bound: OnceCell<Bound>,
    has_bad_file: AtomicBool,
}

impl Servers {
    pub(super) async fn new(mut targets: Vec<Target>) -> Result<Self, Failure> {
        let mut bound = Vec::new();
        for target in &mut targets {
            bound.push(match target.origin {
                Origin::CommandLine { .. } => {
                    let _spinner = Spinner::start(&format!("waiting for {}", target.name));
                    let typed = target.bind().await?;
                    target.name.clone_from(&typed.name);
                    OnceCell::from(typed)
                }
                _ => OnceCell::new(),
            });
        }
        let globals = globals::assign(&targets.iter().map(|target| target.name.as_str()).collect::<Vec<_>>());
        let members = targets.into_iter().zip(globals).zip(bound);
        let members =
            members.map(|((target, global), bound)| Member { target, global, bound, has_bad_file: false.into() });
        Ok(Self { members: members.map(Arc::new).collect() })
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(Member::name)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().map(Arc::as_ref)
    }

    pub(super) fn bindings(&self) -> Vec<Binding> {
        self.members.iter().map(Member::binding).collect()
    }

    /// Whether a catalog or the lock was found to be unusable.
    pub(super) fn met_a_bad_file(&self) -> bool {
        self.iter().any(|member| member.has_bad_file.load(Ordering::Relaxed))
    }

    pub(super) async fn close(&self) {
        join_all(self.iter().filter_map(|member| member.bound.get()).map(|bound| bound.server.close())).await;
    }
}

impl Member {
    pub(super) fn name(&self) -> &str {
        &self.target.name
    }

    pub(super) async fn model(&self) -> Result<ServerModel, Failure> {
        self.target.model(&self.bound().await?.catalog)
    }

    /// A failure is not kept, so the next script tries again.
    async fn bound(&self) -> Result<&Bound, Failure> {
        let bound = self.bound.get_or_try_init(|| self.target.bind()).await;
        let is_bad_file = bound.as_ref().is_err_and(|failure| failure.status == Status::Usage);
        self.has_bad_file.store(is_bad_file, Ordering::Relaxed);
        bound
    }

    fn binding(self: &Arc<Self>) -> Binding {
        let member = self.clone();
        let load = move || {
            let member = member.clone();
            async move {
                let bound = member.bound().await.map_err(|failure| failure.unavailable())?;
                Ok((bound.server.clone(), bound.catalog.tools.clone()))
            }
        };
        Binding::lazy(self.name(), load).global(&self.global)
    }
}
