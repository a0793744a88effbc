//! Which tools a query needs. A query often lists several needs, and the best tool for each must come before the second
//! best for any.

use std::collections::{BTreeSet, HashMap};

use super::index::{Hit, SearchIndex, is_named, mentions};
use super::server::IndexedServer;
use super::terms::terms;

/// The relevance of a tool whose name stands in the query.
const NAMED: f32 = 2.0;
/// From this relevance on, a tool counts as needed. The best tool for a query, or for a part of it, has 1.
pub(super) const NEEDED: f32 = 0.99;
/// What is left of the other tools' relevance if a query has nothing but names.
const UNNAMED_WEIGHT: f32 = 0.1;
/// A tool of at least this relevance is needed if the query has every word of its name, as in `git status diff`.
const SPELLED_OUT: f32 = 0.4;
/// How much the whole query counts in the score for one part, since it may name the server only once.
const CONTEXT_WEIGHT: f32 = 0.3;
/// Well below 1, so that a server which matches only one part of a query still supplies the tool for that part.
const SERVER_EXPONENT: f32 = 0.3;
/// The runners-up for a part count a little less than those for the whole query.
const RUNNER_UP_WEIGHT: f32 = 0.9;
/// A query with more terms is prose, in which commas do not separate needs.
const MOST_TERMS: usize = 20;
/// The most parts, and the most names, that are looked up for one query.
pub(super) const MOST_NEEDS: usize = 10;

/// A hit, with how likely it is to be needed.
#[derive(Clone, Copy)]
pub(crate) struct Match<'a> {
    pub hit: Hit<'a>,
    pub relevance: f32,
}

impl SearchIndex {
    /// The tools that match, best first. A blank query gives all, in order.
    pub fn search(&self, query: &str) -> Vec<Hit<'_>> {
        self.matches(query, |_| true).into_iter().map(|found| found.hit).collect()
    }

    /// As [`Self::search`], among the tools of the servers that are chosen.
    pub(crate) fn matches(&self, query: &str, is_chosen: impl Fn(&IndexedServer) -> bool) -> Vec<Match<'_>> {
        let query = query.trim();
        let hits = self.tools().map(|(server, tool)| Hit { server, tool, is_exact: is_named(server, tool, query) });
        let hits = Vec::from_iter(hits);
        let scores = |text: &str| {
            let scores = hits.iter().zip(self.scores(text));
            Vec::from_iter(scores.map(|(hit, score)| if is_chosen(hit.server) { score } else { 0.0 }))
        };
        let whole = scores(query);
        let mut relevance = shares_of_best(&whole);
        let query_terms = terms(query);
        let query_terms = BTreeSet::from_iter(query_terms.split_whitespace());
        if query_terms.len() <= MOST_TERMS {
            let weights = server_weights(&relevance, &hits);
            for part in parts(query) {
                raise_for_part(&mut relevance, &scores(&part), &whole, &weights);
            }
            for server in self.servers.iter().filter(|server| mentions(query, &server.global)) {
                raise_best_of_server(&mut relevance, &hits, server);
            }
            raise_spelled_out(&mut relevance, &hits, &query_terms);
        }
        raise_named(&mut relevance, &hits, query);

        let all = hits.into_iter().zip(relevance).map(|(hit, relevance)| Match { hit, relevance }).zip(whole);
        let is_match = |found: &Match<'_>| query.is_empty() || found.hit.is_exact || found.relevance > 0.0;
        let mut matches = Vec::from_iter(all.filter(|(found, _)| is_chosen(found.hit.server) && is_match(found)));
        matches.sort_by(|(a, a_score), (b, b_score)| {
            b.hit
                .is_exact
                .cmp(&a.hit.is_exact)
                .then(b.relevance.total_cmp(&a.relevance))
                .then(b_score.total_cmp(a_score))
        });
        matches.into_iter().map(|(found, _)| found).collect()
    }
}

fn shares_of_best(scores: &[f32]) -> Vec<f32> {
    let best = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    scores.iter().map(|score| score / best).collect()
}

/// The needs that a query lists, or none if it has only one.
fn parts(query: &str) -> Vec<String> {
    let spaced = query.replace([',', ';', '\n'], " and ");
    let words = Vec::from_iter(spaced.split_whitespace());
    let parts = words.split(|word| ["and", "then", "or", "&", "+"].contains(word)).map(|part| part.join(" "));
    let parts = BTreeSet::from_iter(parts.filter(|part| !terms(part).is_empty()));
    if parts.len() > 1 { parts.into_iter().take(MOST_NEEDS).collect() } else { Vec::new() }
}

/// For each tool, how well its server suits the whole query. In `new workbook, write data`, the second need is likely
/// to be of the same server as the first.
fn server_weights(relevance: &[f32], hits: &[Hit<'_>]) -> Vec<f32> {
    let mut best: HashMap<&str, f32> = HashMap::new();
    for (hit, relevance) in hits.iter().zip(relevance) {
        let best = best.entry(hit.server.name()).or_insert(0.0);
        *best = relevance.max(*best);
    }
    hits.iter().map(|hit| best[hit.server.name()].powf(SERVER_EXPONENT)).collect()
}

fn raise_for_part(relevance: &mut [f32], part: &[f32], whole: &[f32], server_weights: &[f32]) {
    let in_context = |at: usize| if part[at] > 0.0 { part[at] + whole[at] * CONTEXT_WEIGHT } else { 0.0 };
    let shares = shares_of_best(&Vec::from_iter((0..part.len()).map(|at| in_context(at) * server_weights[at])));
    for (relevance, share) in relevance.iter_mut().zip(shares) {
        *relevance = relevance.max(if share < 1.0 { share * RUNNER_UP_WEIGHT } else { share });
    }
}

/// A query such as `copy rows from sqlite to postgres` needs a tool of each server that it names.
fn raise_best_of_server(relevance: &mut [f32], hits: &[Hit<'_>], server: &IndexedServer) {
    let own = hits.iter().zip(relevance).filter(|(hit, _)| hit.server.name() == server.name());
    let best = own.map(|(_, relevance)| relevance).max_by(|a, b| a.total_cmp(b));
    if let Some(best) = best.filter(|best| **best > 0.0) {
        *best = best.max(NEEDED);
    }
}

/// Raises the tools whose names the query has in words.
///
/// This holds only on a server that has a best tool, since names such as `find` and `list_tables` are on many.
fn raise_spelled_out(relevance: &mut [f32], hits: &[Hit<'_>], query: &BTreeSet<&str>) {
    let best = hits.iter().zip(&*relevance).filter(|(_, relevance)| **relevance >= NEEDED);
    let servers = BTreeSet::from_iter(best.map(|(hit, _)| hit.server.name()));
    for (hit, relevance) in hits.iter().zip(relevance) {
        if *relevance >= SPELLED_OUT && servers.contains(hit.server.name()) {
            let mut own = hit.server.distinct_terms(hit.tool).peekable();
            if own.peek().is_some() && own.all(|term| query.contains(term)) {
                *relevance = relevance.max(NEEDED);
            }
        }
    }
}

/// Raises the tools that the query calls by name.
fn raise_named(relevance: &mut [f32], hits: &[Hit<'_>], query: &str) {
    let words = query.split(|c: char| c.is_whitespace() || ",;`'\"()".contains(c));
    let words = Vec::from_iter(words.filter(|word| !["", "and"].contains(word)));
    // A plain word, such as `search`, may be a tool's name by chance.
    let is_identifier = |word: &&&str| word.chars().skip(1).any(|c| c.is_uppercase() || "_-.".contains(c));
    let mut found = 0;
    for word in words.iter().filter(is_identifier).take(MOST_NEEDS) {
        let named = hits.iter().zip(&mut *relevance).filter(|(hit, _)| is_named(hit.server, hit.tool, word));
        let mut is_name = false;
        for (_, relevance) in named {
            (*relevance, is_name) = (NAMED, true);
        }
        found += usize::from(is_name);
    }
    if found == words.len() {
        relevance.iter_mut().filter(|it| **it < NAMED).for_each(|it| *it *= UNNAMED_WEIGHT);
    }
}
