//! Ranks tools against a query, by BM25.

use std::sync::Arc;

use bm25::{Embedder, EmbedderBuilder, Scorer, Tokenizer};

use super::shelf::{Entry, Shelf};
use super::terms::terms;

/// For a tool's name, description and parameters. Each is scored apart, so a long list of parameters drowns no name.
const WEIGHTS: [f32; 3] = [1.0, 1.0, 0.3];
const SERVER_WEIGHT: f32 = 0.5;

pub(in crate::cli) struct Index {
    pub shelves: Vec<Arc<Shelf>>,
    fields: [Field; 3],
    servers: Field,
}

#[derive(Clone, Copy)]
pub(in crate::cli) struct Hit<'a> {
    pub shelf: &'a Shelf,
    pub entry: &'a Entry,
    /// The query is its name.
    pub is_exact: bool,
}

impl Index {
    pub fn new(shelves: Vec<Arc<Shelf>>) -> Self {
        let entries = || shelves.iter().flat_map(|shelf| shelf.entries());
        let fields = [0, 1, 2].map(|field| Field::new(entries().map(|entry| &*entry.terms[field]).collect()));
        let servers = Field::new(shelves.iter().map(|shelf| shelf.terms.as_str()).collect());
        Self { shelves, fields, servers }
    }

    /// The tools that match, best first. A blank query gives all, in order.
    pub fn search(&self, query: &str) -> Vec<Hit<'_>> {
        let query = query.trim();
        let terms = terms(query);
        let mut distinct: Vec<&str> = terms.split_whitespace().collect();
        distinct.sort_unstable();
        distinct.dedup();
        let terms = distinct.join(" ");

        let mut scored = Vec::new();
        for (shelf, score) in self.shelves.iter().zip(self.servers.scores(&terms)) {
            let hits = shelf.entries().map(|entry| Hit { shelf, entry, is_exact: is_named(shelf, entry, query) });
            scored.extend(hits.map(|hit| (hit, score * SERVER_WEIGHT)));
        }
        for (field, weight) in self.fields.iter().zip(WEIGHTS) {
            scored.iter_mut().zip(field.scores(&terms)).for_each(|((_, total), score)| *total += score * weight);
        }
        scored.retain(|(hit, score)| query.is_empty() || hit.is_exact || *score > 0.0);
        scored.sort_by(|a, b| b.0.is_exact.cmp(&a.0.is_exact).then(b.1.total_cmp(&a.1)));
        scored.into_iter().map(|(hit, _)| hit).collect()
    }
}

fn is_named(shelf: &Shelf, entry: &Entry, query: &str) -> bool {
    let within = [shelf.name(), &shelf.global].map(|server| query.strip_prefix(server)?.strip_prefix('.'));
    within.into_iter().flatten().chain([query]).any(|name| name == entry.name || name == entry.function)
}

struct Field {
    embedder: Embedder<u32, Spaces>,
    scorer: Scorer<u32>,
    documents: usize,
}

/// The texts are terms already.
#[derive(Default)]
struct Spaces;

impl Tokenizer for Spaces {
    fn tokenize(&self, text: &str) -> Vec<String> {
        text.split_whitespace().map(str::to_owned).collect()
    }
}

impl Field {
    fn new(documents: Vec<&str>) -> Self {
        let embedder: Embedder<u32, Spaces> =
            EmbedderBuilder::with_tokenizer_and_fit_to_corpus(Spaces, &documents).build();
        let mut scorer = Scorer::new();
        (0..).zip(&documents).for_each(|(id, terms)| scorer.upsert(&id, embedder.embed(terms)));
        Self { embedder, scorer, documents: documents.len() }
    }

    /// One for each document, in order.
    fn scores(&self, terms: &str) -> Vec<f32> {
        let mut scores = vec![0.0; self.documents];
        for found in self.scorer.matches(&self.embedder.embed(terms)) {
            scores[found.id as usize] = found.score;
        }
        scores
    }
}
