//! Tells a model that scripts can use prompts and resources. The gateway's fixed text has no room for that.

use std::sync::Arc;

use futures::future::join_all;

use super::Offerings;
use super::kind::ListKind;
use super::routing::owners;
use crate::scripting::{HostRules, PooledServer, Scripting};

const RESOURCE_FUNCTIONS: &str =
    "listMcpResources(server), listMcpResourceTemplates(server), readMcpResource(server, uri)";
const PROMPT_FUNCTIONS: &str = "listMcpPrompts(server), getMcpPrompt(server, name, args)";

impl Offerings {
    /// A line for a search's answer, if one of `servers` is known to have any that the rules allow. It starts no server.
    pub async fn hint(&self, scripting: &Scripting, servers: &[Arc<PooledServer>]) -> Option<String> {
        let rules = scripting.host_rules().ok()?;
        let (with_resources, with_prompts) = tokio::join!(
            self.names_of_owners(&rules, servers, &[ListKind::Resources, ListKind::Templates]),
            self.names_of_owners(&rules, servers, &[ListKind::Prompts]),
        );
        let resources = with_resources.map(|names| format!("resources of {names}: {RESOURCE_FUNCTIONS}"));
        let prompts = with_prompts.map(|names| format!("prompts of {names}: {PROMPT_FUNCTIONS}"));
        let parts = Vec::from_iter(resources.into_iter().chain(prompts));
        (!parts.is_empty()).then(|| format!("// A script can await the {}", parts.join("; and the ")))
    }

    /// The quoted names of the `servers` that have an item in a list of these `kinds`, if there are any.
    async fn names_of_owners(
        &self,
        rules: &HostRules,
        servers: &[Arc<PooledServer>],
        kinds: &[ListKind],
    ) -> Option<String> {
        let mut lists = Vec::from_iter(kinds.iter().flat_map(|kind| self.allowed_lists(rules, *kind)));
        lists.retain(|list| servers.iter().any(|server| Arc::ptr_eq(server, &list.server)));
        join_all(lists.iter().map(|list| list.learn_without_asking())).await;
        let names = Vec::from_iter(owners(&lists, |_, _| true).iter().map(|server| format!("\"{}\"", server.name())));
        (!names.is_empty()).then(|| names.join(", "))
    }
}
