//! Tells from a tool's name and input whether one reply says anything about the fields of the next.

use heck::ToSnakeCase;

use super::graph::{Graph, TypeId};

/// What decides the fields of a tool's data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    /// The tool does, as far as its name and input show.
    Fixed,
    /// A query that the caller writes, as in `read_query`. The columns vary, but what holds them does not.
    Query,
    /// A file or page that the caller names, or a program that the caller writes. The data may be anything.
    Anything,
}

impl Subject {
    pub fn of(tool: &str, graph: &Graph, input: TypeId) -> Self {
        let name = tool.to_snake_case();
        let ending = last_word(&name);
        let has_word = |words: &[&str]| name.split('_').any(|word| words.contains(&word));
        let runs = ending == "query" || has_word(&["sql", "execute", "exec", "run", "eval", "evaluate"]);
        let reads = ending == "fetch"
            || (has_word(&["read", "get", "fetch", "cat", "download"])
                && ["file", "files", "content", "contents", "url"].contains(&ending));
        let mut subject = Self::Fixed;
        for field in graph.object(input).into_iter().flat_map(|object| &object.fields) {
            let names_a_language = field.doc.texts().any(|text| text.contains("SQL") || text.contains("GraphQL"));
            match last_word(&field.wire.to_snake_case()) {
                "sql" | "cypher" | "graphql" | "sparql" => return Self::Query,
                "query" | "statement" if runs || names_a_language => return Self::Query,
                "code" | "script" | "function" | "expression" | "command" if runs => subject = Self::Anything,
                "path" | "paths" | "file" | "filename" | "url" | "uri" if reads => subject = Self::Anything,
                _ => {}
            }
        }
        subject
    }
}

fn last_word(snake: &str) -> &str {
    snake.rsplit('_').next().unwrap_or_default()
}
