//! A web service that searches the `docs` server for its users, each with their own token.
//!
//! It reads the server's URL from `DOCS_MCP_URL`, prints its own address, and stops at Ctrl-C.

use axum::{
    Router,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    routing::get,
};
use docs_mcp::{Client, Error, ErrorKind, SearchDocsInput};
use futures::TryStreamExt;
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    // One client serves every tenant. It opens a session for each token, and closes those that are idle.
    let docs = Client::builder().client_info("search-service", env!("CARGO_PKG_VERSION")).no_stored_tokens().build()?;
    let app = Router::new().route("/search/{query}", get(search)).with_state(docs.clone());
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}", listener.local_addr()?);
    let stop = async { tokio::signal::ctrl_c().await.expect("Ctrl-C can be caught") };
    axum::serve(listener, app).with_graceful_shutdown(stop).await?;
    docs.mcp().close().await;
    Ok(())
}

/// Answers with the title of each hit, one on a line.
async fn search(
    State(docs): State<Client>,
    Path(query): Path<String>,
    headers: HeaderMap,
) -> Result<String, StatusCode> {
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let tenant = docs.with_header("Authorization", header("authorization").ok_or(StatusCode::UNAUTHORIZED)?);
    let mut call = tenant.search_docs(SearchDocsInput::new(query));
    if let Some(trace) = header("traceparent") {
        call = call.header("traceparent", trace);
    }
    let titles: Vec<String> = call.items().map_ok(|hit| hit.title).try_collect().await.map_err(status_of)?;
    Ok(titles.join("\n"))
}

fn status_of(error: Error) -> StatusCode {
    eprintln!("{error}");
    match error.kind() {
        ErrorKind::Auth => StatusCode::UNAUTHORIZED,
        _ if error.is_retryable() => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::BAD_GATEWAY,
    }
}

#[cfg(test)]
mod tests {
    use docs_mcp::{fakes, json};

    use super::*;

    /// A server with two pages of one hit, which only Ann may read.
    fn fake_docs() -> Client {
        let fake = Client::fake().search_docs(|input| {
            if fakes::operation().header("Authorization") != Some("Bearer ann") {
                return Err(Error::new(ErrorKind::Auth, "the token is not known"));
            }
            let (part, next) = if input.cursor.is_absent() { ("basics", Some("more")) } else { ("in depth", None) };
            let hit = json!({ "id": part, "title": format!("{} {part}", input.query) });
            fakes::from_json(json!({ "hits": [hit], "next_cursor": next }))
        });
        fake.build()
    }

    async fn search_as(token: &str) -> Result<String, StatusCode> {
        let headers = HeaderMap::from_iter([(axum::http::header::AUTHORIZATION, token.parse().unwrap())]);
        search(State(fake_docs()), Path("matrix".to_owned()), headers).await
    }

    #[tokio::test]
    async fn lists_the_titles_of_every_page() {
        assert_eq!(search_as("Bearer ann").await.as_deref(), Ok("matrix basics\nmatrix in depth"));
    }

    #[tokio::test]
    async fn a_refused_token_is_a_401() {
        assert_eq!(search_as("Bearer bob").await, Err(StatusCode::UNAUTHORIZED));
    }
}
