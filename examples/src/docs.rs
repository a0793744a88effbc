//! The `docs` example server.

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{Json, ServerHandler, tool, tool_handler, tool_router};
use serde::{Deserialize, Serialize};

use super::{cursor, manual};

const PAGE_SIZE: usize = 4;

#[derive(Deserialize, JsonSchema)]
struct SearchDocs {
    /// Words that a page must all contain.
    query: String,
    /// Search only this part of the library.
    component: Option<Component>,
    /// `full` adds a snippet and a score to each hit.
    #[serde(default)]
    detail: Detail,
    /// The `next_cursor` of the previous reply.
    cursor: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Component {
    Algebra,
    Units,
    Statistics,
}

impl Component {
    fn id_prefix(self) -> &'static str {
        match self {
            Self::Algebra => "algebra/",
            Self::Units => "units/",
            Self::Statistics => "statistics/",
        }
    }
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Detail {
    #[default]
    Concise,
    Full,
}

#[derive(Serialize, JsonSchema)]
struct SearchResults {
    hits: Vec<Hit>,
    /// Pass this as `cursor` for more hits. Null after the last one.
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Hit {
    /// What `get_page` takes, such as `algebra/matrices`.
    id: &'static str,
    title: &'static str,
    /// The sentence that matched. Only with `detail: full`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    snippet: Option<&'static str>,
    /// From 0 to 1; higher is better. Only with `detail: full`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "f64")]
    score: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
struct GetPage {
    /// The id of a search hit, such as `algebra/matrices`.
    id: String,
}

pub(super) struct Docs {
    tools: ToolRouter<Self>,
}

#[tool_router]
impl Docs {
    pub(super) fn new() -> Self {
        Self { tools: Self::tool_router() }
    }

    /// Searches the manual. Gives a few hits at a time, best first.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn search_docs(&self, Parameters(input): Parameters<SearchDocs>) -> Result<Json<SearchResults>, String> {
        let query = input.query.to_lowercase();
        let words: Vec<&str> = query.split_whitespace().collect();
        if words.is_empty() {
            return Err("The query is empty. Pass one or more words, such as \"matrix\".".into());
        }
        let prefix = input.component.map_or("", Component::id_prefix);
        let mut matches: Vec<(f64, manual::Page)> = manual::pages()
            .filter(|page| page.id.starts_with(prefix))
            .map(|page| (page.score(&words), page))
            .filter(|(score, _)| *score > 0.0)
            .collect();
        matches.sort_by(|a, b| b.0.total_cmp(&a.0));

        let scope = format!("{prefix}{query}");
        let (matches, next_cursor) = cursor::page(&matches, PAGE_SIZE, &scope, input.cursor.as_deref()).ok_or(
            "That cursor is not from this search. Pass the next_cursor of the previous reply \
                 with the same query and component, or leave the cursor out to start again.",
        )?;
        let full = matches!(input.detail, Detail::Full);
        let hits = matches.iter().map(|(score, page)| Hit {
            id: page.id,
            title: page.title,
            snippet: full.then(|| page.snippet(&words)),
            score: full.then_some(*score),
        });
        Ok(Json(SearchResults { hits: hits.collect(), next_cursor }))
    }

    /// Gives the text of one page of the manual, as Markdown.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn get_page(&self, Parameters(GetPage { id }): Parameters<GetPage>) -> Result<String, String> {
        let page = manual::pages().find(|page| page.id == id).ok_or_else(|| {
            format!(
                "There is no page {id:?}. Call search_docs and pass the id of a hit, such as \
                 \"algebra/matrices\"."
            )
        })?;
        Ok(format!("# {}\n\n{}", page.title, page.text))
    }
}

#[tool_handler(
    router = self.tools,
    name = "docs",
    version = "1.0.0",
    instructions = "The manual of a maths library. Find pages with search_docs, then read one with get_page."
)]
impl ServerHandler for Docs {}
