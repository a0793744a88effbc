//! Cuts text into the terms that are searched.

use std::sync::LazyLock;

use bm25::{DefaultTokenizer, Language, Tokenizer};
use heck::ToSnakeCase;

static ENGLISH: LazyLock<DefaultTokenizer> = LazyLock::new(|| DefaultTokenizer::new(Language::English));

/// The terms of a text, between spaces: stems of words and of the parts of names, without stop words.
///
/// Writing that has no spaces gives its characters, singly and in pairs.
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
