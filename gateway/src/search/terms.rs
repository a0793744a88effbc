//! Cuts text into the terms that are searched.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use bm25::{DefaultTokenizer, Language, Tokenizer};
use heck::ToSnakeCase;

/// Shorter terms get no near matches, since they resemble too many others.
const SHORTEST_NEAR: usize = 4;
const LEAST_LIKENESS: f64 = 0.75;
/// The most terms of one query that are checked for typos. Each is compared with every known term, which is slow.
const MOST_CORRECTIONS: usize = 8;

static ENGLISH: LazyLock<DefaultTokenizer> = LazyLock::new(|| DefaultTokenizer::new(Language::English));

/// The search terms of a text, separated by spaces: the stems of its words and of the parts of names, without stop
/// words.
///
/// Scripts that use no spaces, such as Chinese, give their characters singly and in pairs.
pub(super) fn terms(text: &str) -> String {
    let (mut spaced, mut terms) = (String::new(), Vec::new());
    let characters: Vec<char> = text.chars().collect();
    for run in characters.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)) {
        if is_unspaced(run[0]) {
            terms.extend(run.windows(1).chain(run.windows(2)).map(String::from_iter));
            continue;
        }
        for word in String::from_iter(run).split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            let parts = word.to_snake_case();
            // `GitHub` must find `github` as well as `git_hub`.
            spaced.extend(parts.contains('_').then_some([word, " "]).into_iter().flatten());
            spaced.extend([&parts.replace('_', " "), " "]);
        }
    }
    terms.extend(ENGLISH.tokenize(&spaced));
    terms.join(" ")
}

/// Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// The terms that tools have.
pub(super) struct Vocabulary {
    of_names: BTreeSet<Box<str>>,
    all: BTreeSet<Box<str>>,
}

impl Vocabulary {
    pub fn new<'a>(names: impl Iterator<Item = &'a str>, texts: impl Iterator<Item = &'a str>) -> Self {
        let (mut of_names, mut all) = (BTreeSet::new(), BTreeSet::new());
        of_names.extend(names.flat_map(str::split_whitespace).map(Box::from));
        all.extend(texts.flat_map(str::split_whitespace).map(Box::from).chain(of_names.iter().cloned()));
        Self { of_names, all }
    }

    /// Terms that a query may have meant: words in names that start or end with one of its terms, and the closest match
    /// for a term that no tool has.
    pub fn near(&self, terms: &BTreeSet<&str>) -> BTreeSet<&str> {
        let long = || terms.iter().copied().filter(|term| term.is_ascii() && term.len() >= SHORTEST_NEAR);
        let is_compound = |name: &&str| {
            long().any(|term| name.len() > term.len() + 2 && (name.starts_with(term) || name.ends_with(term)))
        };
        let corrections = long().filter(|term| !self.all.contains(*term)).take(MOST_CORRECTIONS).filter_map(|term| {
            let alike = self.all.iter().filter(|known| known.len().abs_diff(term.len()) <= 2);
            let likest = alike.map(|known| (strsim::normalized_damerau_levenshtein(term, known), &**known));
            likest.filter(|(likeness, _)| *likeness >= LEAST_LIKENESS).max_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
        });
        let compounds = self.of_names.iter().map(|name| &**name).filter(is_compound);
        compounds.chain(corrections).filter(|near| !terms.contains(near)).collect()
    }
}
