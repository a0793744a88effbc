//! Finds the server that a host's request for a prompt or a resource is meant for.

use std::sync::Arc;

use futures::future::join_all;
use rmcp::ErrorData;

use super::Offerings;
use super::addresses::{
    has_common_scheme, have_same_scheme, may_expand_to, prompt_for_host, split_prompt, split_uri, uri_for_host,
};
use super::kind::ListKind;
use super::list::FollowedList;
use crate::scripting::{HostRules, PooledServer};

/// A server, and its own name or URI for what the host wants.
pub(super) type Route<'a> = (&'a Arc<PooledServer>, &'a str);

impl Offerings {
    pub(super) async fn route_prompt<'a>(&'a self, rules: &HostRules, name: &'a str) -> Result<Route<'a>, ErrorData> {
        let (server, own_name) = split_prompt(name);
        let named = self.list_of(server, ListKind::Prompts);
        if let Some(list) = named.filter(|_| !own_name.is_empty()) {
            return Ok((&list.server, own_name));
        }
        let lists = self.allowed_lists(rules, ListKind::Prompts);
        join_all(lists.iter().map(|list| list.renew())).await;
        match (&owners(&lists, |_, listed| listed == name)[..], named) {
            ([server], _) if self.sees_all(&lists, ListKind::Prompts) => Ok((*server, name)),
            ([], Some(list)) => Err(about_notice(list)),
            ([], None) => {
                Err(ErrorData::invalid_params(format!("no server has the prompt `{name}`{}", troubles(&lists)), None))
            }
            (several, _) => Err(ambiguous(name, several, prompt_for_host)),
        }
    }

    /// A link in a script's result has the server's own URI, so those are routed too: to the server that gave the link,
    /// or else by the servers' lists. It is sent to one server only, since it may be private.
    pub(super) async fn route_resource<'a>(&'a self, rules: &HostRules, uri: &'a str) -> Result<Route<'a>, ErrorData> {
        if let Some((server, own_uri)) = split_uri(uri) {
            return match self.list_of(server, ListKind::Resources) {
                Some(list) if own_uri.is_empty() => Err(about_notice(list)),
                Some(list) => Ok((&list.server, own_uri)),
                None => Err(ErrorData::resource_not_found(format!("there is no server `{server}`"), None)),
            };
        }
        if let [only] = &self.servers[..] {
            return Ok((only, uri));
        }
        // Denied servers count too, so that no other answers in their place.
        match &Vec::from_iter(self.servers.iter().filter(|server| self.links.has_given(server.name(), uri)))[..] {
            [] => {}
            [giver] => return Ok((*giver, uri)),
            several => return Err(ambiguous(uri, several, uri_for_host)),
        }
        let kinds = [ListKind::Resources, ListKind::Templates];
        let lists = kinds.map(|kind| self.allowed_lists(rules, kind)).concat();
        join_all(lists.iter().map(|list| list.renew())).await;
        let mut found =
            owners(&lists, |kind, listed| listed == uri || (kind == ListKind::Templates && may_expand_to(listed, uri)));
        if found.is_empty() {
            // A server need not list every resource that it links to.
            found = owners(&lists, |_, listed| have_same_scheme(listed, uri));
        }
        let may_guess = !has_common_scheme(uri) && kinds.into_iter().all(|kind| self.sees_all(&lists, kind));
        match &found[..] {
            [server] if may_guess => Ok((*server, uri)),
            [] => {
                let advice = format!("To ask one of them, read {}", uri_for_host("SERVER", uri));
                Err(ErrorData::resource_not_found(
                    format!("no server lists `{uri}`. {advice}{}", troubles(&lists)),
                    None,
                ))
            }
            several => Err(ambiguous(uri, several, uri_for_host)),
        }
    }

    /// Whether `lists` has a good list of this `kind` from every server. A server that is denied or down could have
    /// any address.
    fn sees_all(&self, lists: &[&Arc<FollowedList>], kind: ListKind) -> bool {
        lists.iter().filter(|list| list.kind == kind && list.snapshot().trouble.is_none()).count() == self.servers.len()
    }

    fn list_of(&self, server: &str, kind: ListKind) -> Option<&Arc<FollowedList>> {
        self.lists.iter().find(|list| list.server.name() == server && list.kind == kind)
    }
}

/// The servers that list an address which `fits`, each once.
pub(super) fn owners<'a>(
    lists: &[&'a Arc<FollowedList>],
    fits: impl Fn(ListKind, &str) -> bool,
) -> Vec<&'a Arc<PooledServer>> {
    let mut servers = Vec::new();
    for &list in lists {
        if list.snapshot().items.iter().any(|item| fits(list.kind, list.kind.address(item))) {
            servers.push(&list.server);
        }
    }
    servers.sort_by(|one, other| one.name().cmp(other.name()));
    servers.dedup_by(|one, other| one.name() == other.name());
    servers
}

fn ambiguous(address: &str, servers: &[&Arc<PooledServer>], for_host: fn(&str, &str) -> String) -> ErrorData {
    let choices = Vec::from_iter(servers.iter().map(|server| for_host(server.name(), address))).join(", ");
    let advice = if servers.len() == 1 { "if you mean this one, ask for" } else { "ask for one of" };
    ErrorData::invalid_params(format!("several servers may have `{address}`; {advice}: {choices}"), None)
}

/// The answer to a host that asks for the item which stands for an unavailable server.
fn about_notice(list: &FollowedList) -> ErrorData {
    match list.snapshot().trouble {
        Some(trouble) => ErrorData::internal_error(trouble, None),
        None => ErrorData::invalid_params(format!("{} is available now; list again", list.server.name()), None),
    }
}

/// A line for each server that may have what was not found.
fn troubles(lists: &[&Arc<FollowedList>]) -> String {
    let mut lines = Vec::from_iter(lists.iter().filter_map(|list| Some(format!("\n{}", list.snapshot().trouble?))));
    lines.sort();
    lines.dedup();
    lines.concat()
}
