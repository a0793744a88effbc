//! What the `docs` server serves: the manual of an imaginary maths library.

/// Each page is an `id: title` line, a line of text and a blank line.
const MANUAL: &str = include_str!("manual.txt");

pub(super) struct Page {
    pub id: &'static str,
    pub title: &'static str,
    pub text: &'static str,
}

pub(super) fn pages() -> impl Iterator<Item = Page> {
    let mut lines = MANUAL.lines().filter(|line| !line.is_empty());
    std::iter::from_fn(move || {
        let (id, title) = lines.next()?.split_once(": ")?;
        Some(Page { id, title, text: lines.next()? })
    })
}

impl Page {
    /// How well the page matches all of the lower-case `words`, from 0 (not at all) towards 1.
    pub(super) fn score(&self, words: &[&str]) -> f64 {
        let heading = format!("{} {}", self.id, self.title).to_lowercase();
        let text = self.text.to_lowercase();
        let counts = words.iter().map(|word| 2 * heading.matches(word).count() + text.matches(word).count());
        let weakest = counts.min().unwrap_or(0) as f64;
        (100.0 * weakest / (weakest + 1.0)).round() / 100.0
    }

    /// The first sentence with one of the lower-case `words`, or else the first sentence.
    pub(super) fn snippet(&self, words: &[&str]) -> &'static str {
        let sentences = || self.text.split_inclusive(". ").map(str::trim_end);
        sentences()
            .find(|sentence| words.iter().any(|word| sentence.to_lowercase().contains(word)))
            .or_else(|| sentences().next())
            .unwrap_or_default()
    }
}
