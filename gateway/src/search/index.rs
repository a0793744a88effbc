//! Scores tools against a query, by BM25.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use bm25::{Embedder, EmbedderBuilder, Tokenizer};

use super::server::{IndexedServer, IndexedTool, ToolTerms};
use super::synonyms::synonyms;
use super::terms::{Vocabulary, terms};

/// A word in a tool's name counts this many times as much as one in its description.
const NAME_REPEATS: usize = 3;
/// The name is also scored alone, so that a short name which the query covers beats a longer one.
const NAME_WEIGHT: f32 = 0.25;
/// Parameters are scored separately, so that a long list of them does not dilute the name and description.
const PARAMETERS_WEIGHT: f32 = 0.15;
const SERVER_NAME_WEIGHT: f32 = 1.0;
/// The weight of all of a server's text together, its tools' included, which shows what the server is about.
const SERVER_TEXT_WEIGHT: f32 = 0.3;
/// The weight of a term that the query may have meant, such as a synonym or the correction of a typo.
const NEAR_TERM_WEIGHT: f32 = 0.5;
/// Authors list their main tools first. The first tool's score grows by this fraction, and the fifth's by half as much.
const FIRST_LISTED_BONUS: f32 = 0.6;
/// What is left of a tool's score if the query names another server.
const OTHER_SERVER_WEIGHT: f32 = 0.7;
/// What is left of a tool's score if the query asks to read, and its server marks other tools as the read-only ones.
const WRITER_WEIGHT: f32 = 0.8;
const READING_VERBS: [&str; 6] = ["read", "list", "get", "show", "find", "search"];
/// What is left of a tool's score if its description says that it is deprecated.
const DEPRECATED_WEIGHT: f32 = 0.7;
/// Less than BM25's usual 0.75, since a thorough description is no worse a match.
const LENGTH_PENALTY: f32 = 0.5;

/// The tools of several servers, ready to be ranked.
pub struct SearchIndex {
    pub(crate) servers: Vec<Arc<IndexedServer>>,
    tools: Field,
    names: Field,
    parameters: Field,
    server_names: Field,
    server_texts: Field,
    vocabulary: Vocabulary,
}

/// A tool that matches a query.
#[derive(Clone, Copy)]
pub struct Hit<'a> {
    /// Its server.
    pub server: &'a IndexedServer,
    /// The tool.
    pub tool: &'a IndexedTool,
    /// Whether the query is exactly the tool's name.
    pub is_exact: bool,
}

impl SearchIndex {
    /// Indexes the tools of these servers together.
    pub fn new(servers: Vec<Arc<IndexedServer>>) -> Self {
        let tools = || servers.iter().flat_map(|server| server.tools().map(move |tool| (server, &tool.terms)));
        let tool_text = |(server, terms): (&Arc<IndexedServer>, &ToolTerms)| {
            format!("{}{} {}", format!("{} ", terms.name).repeat(NAME_REPEATS), terms.description, server.name_terms)
        };
        let server_text = |server: &Arc<IndexedServer>| {
            let tools = server.tools().flat_map(|tool| [&*tool.terms.name, &*tool.terms.description]);
            tools.chain([&*server.text_terms]).collect::<Vec<_>>().join(" ")
        };
        let names = tools().flat_map(|(server, terms)| [&*server.name_terms, &*terms.name]);
        let texts = tools().flat_map(|(server, terms)| [&*server.text_terms, &*terms.description, &*terms.parameters]);
        Self {
            tools: Field::new(tools().map(tool_text)),
            names: Field::new(tools().map(|(_, terms)| &terms.name)),
            parameters: Field::new(tools().map(|(_, terms)| &terms.parameters)),
            server_names: Field::new(servers.iter().map(|server| &server.name_terms)),
            server_texts: Field::new(servers.iter().map(server_text)),
            vocabulary: Vocabulary::new(names, texts),
            servers,
        }
    }

    /// Every tool that can be found, with its server.
    pub(super) fn tools(&self) -> impl Iterator<Item = (&IndexedServer, &IndexedTool)> {
        self.servers.iter().flat_map(|server| server.tools().map(move |tool| (&**server, tool)))
    }

    /// The score of each of [`Self::tools`] for a query.
    pub(super) fn scores(&self, query: &str) -> Vec<f32> {
        let terms = terms(query);
        let terms: BTreeSet<&str> = terms.split_whitespace().collect();
        let mut near = self.vocabulary.near(&terms);
        near.extend(synonyms(&terms));
        let named = self.servers.iter().filter(|server| mentions(query, &server.global));
        let named = Vec::from_iter(named.map(|server| server.name()));
        let asks_to_read = asks_to_read(query);

        let scores = self.term_scores(&terms).zip(self.term_scores(&near));
        let score = |((server, tool), (own, near)): ((&IndexedServer, &IndexedTool), (f32, f32))| {
            let mut weight = 1.0 + FIRST_LISTED_BONUS / (1.0 + tool.position as f32 / 4.0);
            if !named.is_empty() && !named.contains(&server.name()) {
                weight *= OTHER_SERVER_WEIGHT;
            }
            if asks_to_read && server.marks_read_only && !tool.is_read_only {
                weight *= WRITER_WEIGHT;
            }
            if tool.is_deprecated {
                weight *= DEPRECATED_WEIGHT;
            }
            (own + near * NEAR_TERM_WEIGHT) * weight
        };
        self.tools().zip(scores).map(score).collect()
    }

    fn term_scores(&self, terms: &BTreeSet<&str>) -> impl Iterator<Item = f32> + use<'_> {
        let terms = Vec::from_iter(terms.iter().copied()).join(" ");
        let servers = self.server_names.scores(&terms).into_iter().zip(self.server_texts.scores(&terms));
        let servers = servers.map(|(name, text)| name * SERVER_NAME_WEIGHT + text * SERVER_TEXT_WEIGHT);
        let servers = self.servers.iter().zip(servers).flat_map(|(server, score)| server.tools().map(move |_| score));
        let [tools, names, parameters] = [&self.tools, &self.names, &self.parameters].map(|field| field.scores(&terms));
        let total = move |(at, of_server): (usize, f32)| {
            of_server + tools[at] + names[at] * NAME_WEIGHT + parameters[at] * PARAMETERS_WEIGHT
        };
        servers.enumerate().map(total)
    }
}

/// The verb comes first, or after a server's name. In a list of needs, it says nothing of the later ones.
fn asks_to_read(query: &str) -> bool {
    let is_reading = |word: &str| READING_VERBS.iter().any(|verb| verb.eq_ignore_ascii_case(word));
    !query.contains(',') && !query.contains(" and ") && query.split_whitespace().take(2).any(is_reading)
}

/// Whether the query has a server's global as a word, in any case.
pub(crate) fn mentions(query: &str, global: &str) -> bool {
    query.split(|c: char| !c.is_alphanumeric()).any(|word| word.eq_ignore_ascii_case(global))
}

pub(super) fn is_named(server: &IndexedServer, tool: &IndexedTool, query: &str) -> bool {
    let within = [server.name(), &server.global].map(|prefix| query.strip_prefix(prefix)?.strip_prefix('.'));
    within.into_iter().flatten().chain([query]).any(|name| name == tool.name || name == tool.function)
}

struct Field {
    embedder: Embedder<u32, Spaces>,
    /// For each term, the documents that have it and its weight there. The `bm25` crate's own scorer hashes and sorts
    /// every match, which is slow with thousands of tools.
    postings: HashMap<u32, Vec<(u32, f32)>>,
    documents: usize,
}

/// Splits at spaces only, since the texts have already been turned into terms.
#[derive(Default)]
struct Spaces;

impl Tokenizer for Spaces {
    fn tokenize(&self, text: &str) -> Vec<String> {
        text.split_whitespace().map(str::to_owned).collect()
    }
}

impl Field {
    fn new(documents: impl Iterator<Item = impl AsRef<str>>) -> Self {
        let documents: Vec<_> = documents.collect();
        let documents: Vec<&str> = documents.iter().map(AsRef::as_ref).collect();
        let embedder = EmbedderBuilder::with_tokenizer_and_fit_to_corpus(Spaces, &documents).b(LENGTH_PENALTY).build();
        let mut postings: HashMap<u32, Vec<_>> = HashMap::new();
        for (id, terms) in (0..).zip(&documents) {
            // The embedding repeats a term's entry for each occurrence, so keep only one.
            let mut embedding = embedder.embed(terms);
            embedding.0.sort_unstable_by_key(|term| term.index);
            embedding.0.dedup();
            embedding.0.iter().for_each(|term| postings.entry(term.index).or_default().push((id, term.value)));
        }
        postings.values_mut().for_each(Vec::shrink_to_fit);
        Self { embedder, postings, documents: documents.len() }
    }

    /// The score of each document, in order.
    fn scores(&self, terms: &str) -> Vec<f32> {
        let mut scores = vec![0.0; self.documents];
        for found in self.embedder.embed(terms).indices().filter_map(|term| self.postings.get(term)) {
            let rarity = (1.0 + ((self.documents - found.len()) as f32 + 0.5) / (found.len() as f32 + 0.5)).ln();
            found.iter().for_each(|(id, weight)| scores[*id as usize] += rarity * weight);
        }
        scores
    }
}
