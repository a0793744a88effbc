//! Chooses which members go in a `Box`, so that recursive types have a size.
//!
//! Adding or removing a `Box` would break callers, so a member that the lock knows stays as it is. A new cycle is
//! broken at a new member.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexSet;

use super::skeleton::{self, Link};
use super::{Body, Declaration, Layout, Type, places};
use crate::model::lock::{LAYOUT_FORMAT, ServerLock};
use crate::model::tool::Tool;

/// Members, each as its declaration's index and its position in [`Body::types`].
pub(super) type Members = HashSet<(usize, usize)>;

/// Chooses the members to box, and records the choice. `earlier` is the lock as it was before this run.
pub(super) fn choose(layout: &Layout, tools: &[Tool], earlier: &ServerLock, lock: &mut ServerLock) -> Members {
    let declarations = &layout.declarations;
    let members = Vec::from_iter(declarations.iter().map(Declaration::members));
    let links = members.iter().enumerate().flat_map(|(holder, members)| {
        let link = move |(position, (_, ty)): (usize, &(String, &Type))| {
            Some(Link { holder, position, held: held_in_place(declarations, ty)? })
        };
        members.iter().enumerate().filter_map(link)
    });
    let links = Vec::from_iter(links.filter(|link| members[link.holder][link.position].0 != places::REST));
    let place = |link: &Link| &members[link.holder][link.position].0;

    let unrecorded = (!earlier.has_layout()).then(|| before_records(layout, tools, earlier));
    let was_boxed = |link: &Link| match &unrecorded {
        Some(inferred) => inferred.get(&(link.holder, link.position)).copied(),
        None => earlier.types.get(&declarations[link.holder].name)?.boxed.get(place(link)).copied(),
    };
    let (kept, mut open): (Vec<Link>, Vec<Link>) = links.iter().partition(|link| was_boxed(link) == Some(true));
    let mut boxed = Members::from_iter(kept.iter().map(key));

    let suggested = suggest(declarations.len(), &open);
    boxed.extend(open.iter().filter(|link| was_boxed(link).is_none()).map(key).filter(|it| suggested.contains(it)));
    open.retain(|link| !boxed.contains(&key(link)));
    // Take known members first, so that the one which closes a cycle, and gets the `Box`, is new. Known members form a
    // cycle only if the lock was edited.
    open.sort_by_key(|link| was_boxed(link).is_none());
    boxed.extend(closing_links(declarations.len(), &open));

    let mut records = vec![BTreeMap::new(); declarations.len()];
    for link in &links {
        records[link.holder].insert(place(link).clone(), boxed.contains(&key(link)));
    }
    for (declaration, record) in declarations.iter().zip(records) {
        lock.types.entry(declaration.name.clone()).or_default().boxed = record;
    }
    lock.layout_format = Some(LAYOUT_FORMAT);
    boxed
}

fn key(link: &Link) -> (usize, usize) {
    (link.holder, link.position)
}

/// The declaration that a member holds directly, not in a `Vec` or map. Enums of strings are skipped, since they can't
/// be part of a cycle.
fn held_in_place(declarations: &[Declaration], ty: &Type) -> Option<usize> {
    match *ty.non_null() {
        Type::Named { declaration, .. } if !matches!(declarations[declaration].body, Body::Enum(_)) => {
            Some(declaration)
        }
        _ => None,
    }
}

/// For an older lock that does not record boxes, works out which members were boxed when it was written.
///
/// That version used typify's choice, which depends on the order of types and members. So this rebuilds typify's input
/// as it was then, without the tools and members that the lock does not know.
fn before_records(layout: &Layout, tools: &[Tool], lock: &ServerLock) -> BTreeMap<(usize, usize), bool> {
    let declaration_in = |ty: &Type| match ty.core() {
        Type::Named { declaration, .. } => Some(*declaration),
        _ => None,
    };
    let known_tools = tools.iter().filter(|tool| lock.tools.contains_key(&tool.name));
    let roots = known_tools.flat_map(|tool| [&tool.input, &tool.output]);
    let mut order = IndexSet::<usize>::from_iter(roots.filter_map(|root| declaration_in(layout.root_type(root))));
    let (mut links, mut present_keys, mut holder) = (Vec::new(), Vec::new(), 0);
    while let Some(&at) = order.get_index(holder) {
        let declaration = &layout.declarations[at];
        let entry = lock.types.get(&declaration.name);
        let members = declaration.members().into_iter().enumerate();
        let known = members.filter(|(_, (place, _))| entry.is_some_and(|entry| places::is_known(entry, place)));
        for (position, (present_position, (place, ty))) in known.enumerate() {
            let Some(inner) = declaration_in(ty) else { continue };
            let held = order.insert_full(inner).0;
            if place != places::REST && held_in_place(&layout.declarations, ty).is_some() {
                links.push(Link { holder, position, held });
                present_keys.push((at, present_position));
            }
        }
        holder += 1;
    }
    let boxed = suggest(order.len(), &links);
    present_keys.into_iter().zip(&links).map(|(member, link)| (member, boxed.contains(&key(link)))).collect()
}

/// Where typify would break the cycles. Any that it leaves, [`closing_links`] breaks.
fn suggest(count: usize, links: &[Link]) -> Members {
    if near_cycles(count, links).is_empty() {
        return Members::new();
    }
    skeleton::links_to_box(count, links).unwrap_or_default()
}

/// The links that are in a cycle or reachable from one. It finds them by repeatedly removing the types that no other
/// holds.
fn near_cycles(count: usize, links: &[Link]) -> Vec<Link> {
    let (mut holders, mut held) = (vec![0; count], vec![Vec::new(); count]);
    for link in links {
        holders[link.held] += 1;
        held[link.holder].push(link.held);
    }
    let mut free = Vec::from_iter((0..count).filter(|&at| holders[at] == 0));
    while let Some(at) = free.pop() {
        for &inner in &held[at] {
            holders[inner] -= 1;
            free.extend((holders[inner] == 0).then_some(inner));
        }
    }
    links.iter().filter(|link| holders[link.holder] > 0).copied().collect()
}

/// Adds the links to a graph one by one, and returns those that would close a cycle.
fn closing_links(count: usize, links: &[Link]) -> Members {
    let (mut held, mut closing) = (vec![Vec::<usize>::new(); count], Members::new());
    for link in near_cycles(count, links) {
        let (mut reached, mut done) = (IndexSet::from([link.held]), 0);
        while let Some(&at) = reached.get_index(done) {
            reached.extend(&held[at]);
            done += 1;
        }
        if reached.contains(&link.holder) {
            closing.insert(key(&link));
        } else {
            held[link.holder].push(link.held);
        }
    }
    closing
}
