//! Checks of typed fakes. Each function is one test of fakes-and-tracing.test.ts.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use docs_mcp::fakes::{from_json, operation};
use docs_mcp::runtime::layer::{Next, Operation, Response};
use docs_mcp::runtime::{RawResult, call_mcp_tool};
use docs_mcp::{Client, Error, ErrorKind, GetPageInput, SearchDocsInput, SearchDocsOutput, Value, json};
use futures::{StreamExt, TryStreamExt};

fn page() -> GetPageInput {
    GetPageInput::new("intro")
}

fn hits(id: &str, next_cursor: Option<&str>) -> Result<SearchDocsOutput, Error> {
    from_json(json!({ "hits": [{ "id": id, "title": "" }], "next_cursor": next_cursor }))
}

pub async fn paging() {
    let docs = Client::fake()
        .search_docs(|input| match (input.query.as_str(), input.cursor.as_option().map(String::as_str)) {
            (_, None) => hits("a", Some("second")),
            ("broken", _) => Err(Error::new(ErrorKind::Timeout, "too slow")),
            ("circle", _) => hits("b", Some("second")),
            _ => hits("b", None),
        })
        .build();
    let walk = async |query: &str| -> Vec<_> {
        let items = docs.search_docs(SearchDocsInput::new(query)).items();
        items.map_ok(|hit| hit.id).map_err(|error| error.kind()).take(10).collect().await
    };
    assert_eq!(walk("whole").await, [Ok("a".to_owned()), Ok("b".to_owned())]);
    assert_eq!(walk("broken").await, [Ok("a".to_owned()), Err(ErrorKind::Timeout)]);
    assert_eq!(walk("circle").await.last(), Some(&Err(ErrorKind::Paging)));
}

pub async fn values() {
    for value in [json!(null), json!(false), json!(7), json!("prose"), json!([]), json!({ "result": [1] })] {
        let reply = value.clone();
        let docs = Client::fake().get_page(move |_| Ok(reply.clone())).build();
        assert_eq!(docs.get_page(page()).await.unwrap(), value);
    }
    let docs = Client::fake().get_page(|_| Ok("{'open': True}".into())).build();
    assert_eq!(docs.get_page(page()).text().await.unwrap(), "{'open': True}");
    assert_eq!(docs.get_page(page()).data::<Value>().await.unwrap(), json!({ "open": true }));

    let odd = odd_mcp::Client::fake_().wrapped(|_| Ok("[1]".to_owned())).build_();
    assert_eq!(odd.wrapped(Default::default()).await.unwrap(), "[1]");
    let raw = odd.wrapped(Default::default()).raw().await.unwrap();
    assert_eq!(raw.structured_content(), Some(&json!({ "result": "[1]" })));
}

pub async fn errors() {
    let mut failures = vec![
        Error::new(ErrorKind::Tool, "no such page"),
        Error::new(ErrorKind::Tool, "no such page"),
        Error::new(ErrorKind::Tool, "busy").with_retryable(true),
        Error::new(ErrorKind::Unreachable, "slow down").with_status(429).with_retry_after(Duration::from_secs(3)),
        Error::new(ErrorKind::Protocol, "odd").with_code(-32001).with_data(json!({ "why": 1 })),
    ]
    .into_iter();
    let docs = Client::fake().get_page(move |_| Err(failures.next().unwrap())).build();
    let error = async || docs.get_page(page()).await.unwrap_err();

    assert!(docs.get_page(page()).raw().await.unwrap().is_error());
    assert_eq!(format!("{:?}", error().await), "[tool] docs.get_page: no such page");
    assert!(error().await.is_retryable());
    let limited = error().await;
    assert_eq!((limited.status(), limited.retry_after()), (Some(429), Some(Duration::from_secs(3))));
    let refused = error().await;
    assert_eq!((refused.code(), refused.data()), (Some(-32001), Some(&json!({ "why": 1 }))));
}

pub async fn missing() {
    let docs = Client::fake().search_docs(|_| hits("a", None)).build();
    let error = docs.get_page(page()).await.unwrap_err();
    assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Denied, "docs.get_page: this tool has no fake"));
    assert_eq!(error.details(), [("faked", "search_docs".to_owned())]);
    assert_eq!(docs.mcp().read_resource("doc://a").await.unwrap_err().kind(), ErrorKind::Denied);
    assert!(docs.mcp().list_tools().await.unwrap_err().message().contains("is a fake"));
    let untyped = call_mcp_tool::<Value>(docs.mcp(), "search_docs", json!({ "query": 7 })).await;
    assert_eq!(untyped.unwrap_err().kind(), ErrorKind::InvalidArguments);
}

pub async fn whole_results() {
    let link = json!({ "content": [{ "type": "resource_link", "uri": "doc://a" }] });
    let reply = link.clone();
    let docs = Client::fake()
        .raw("get_page", move |_| Ok(reply.clone()))
        .raw("search_docs", |_| Ok(json!({ "structuredContent": { "hits": 7 } })))
        .resources(|uri| from_json(json!([{ "uri": uri, "text": "A" }])))
        .build();
    assert_eq!(docs.get_page(page()).raw().await.unwrap(), RawResult::new(link).unwrap());
    assert_eq!(docs.mcp().read_resource("doc://a").await.unwrap()[0].text.as_deref(), Some("A"));
    assert_eq!(docs.search_docs(SearchDocsInput::new("a")).await.unwrap_err().path(), Some("hits"));
}

pub async fn offers() {
    let docs = Client::fake()
        .resources(|_| panic!("a list is no read"))
        .resource_list(|()| from_json(json!([{ "uri": "doc://a", "name": "a", "size": 1 }])))
        .prompt_list(|()| from_json(json!([{ "name": "review" }])))
        .prompt("review", |arguments| {
            from_json(
                json!({ "messages": [{ "role": "user", "content": { "type": "text", "text": arguments["id"] } }] }),
            )
        })
        .build();
    let docs = docs.mcp();
    assert_eq!(docs.list_resources().await.unwrap()[0].extra["size"], 1);
    assert_eq!(docs.list_prompts().await.unwrap()[0].name, "review");
    assert_eq!(docs.get_prompt("review", json!({ "id": "a" })).await.unwrap().messages[0].text(), Some("a"));
    assert_eq!(docs.get_prompt("other", ()).await.unwrap_err().kind(), ErrorKind::Denied);
    assert_eq!(docs.list_resource_templates().await.unwrap_err().kind(), ErrorKind::Denied);
}

pub async fn misfits() {
    let path = |json| from_json::<SearchDocsOutput>(json).unwrap_err().path().map(str::to_owned).unwrap();
    assert_eq!(path(json!({ "hits": [{ "id": 7, "title": "" }] })), "hits[0].id");
    assert_eq!(path(json!({ "hits": [], "nextCursor": "a" })), "nextCursor");
    assert_eq!(path(json!({ "hits": [{ "id": "", "title": "", "snipet": "" }] })), "hits[0].snipet");
    from_json::<SearchDocsOutput>(json!({ "hits": [{ "id": "", "title": "", "snippet": null, "score": 1 }] })).unwrap();
}

pub async fn layers() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let note = |name: &'static str| {
        let seen = seen.clone();
        move |operation: Operation, next: Next| {
            seen.lock().unwrap().push(name);
            async move { next.run(operation).await }
        }
    };
    let docs = Client::fake().get_page(|_| Ok(json!(1))).get_page(|_| Ok(json!(2))).layer(note("built")).build();
    let docs = Client::from(docs.mcp().with_layer(note("added")));
    assert_eq!(docs.get_page(page()).layer(note("call")).await.unwrap(), 2);
    assert_eq!(*seen.lock().unwrap(), ["call", "built", "added"]);
}

pub async fn headers() {
    let docs = Client::fake()
        .get_page(|_| Ok(json!([operation().header("authorization"), operation().header("traceparent")])))
        .build();
    let (ann, bob) = (docs.with_header("Authorization", "ann"), docs.with_header("Authorization", "bob"));
    assert_eq!(ann.get_page(page()).header("traceparent", "00").await.unwrap(), json!(["ann", "00"]));
    assert_eq!(bob.get_page(page()).await.unwrap(), json!(["bob", null]));
    assert_eq!(bob.get_page(page()).header("Authorization", "cy").await.unwrap(), json!(["cy", null]));
    assert_eq!(docs.get_page(page()).await.unwrap(), json!([null, null]));
}

pub async fn refusals() {
    let docs = Client::fake().get_page(|_| Ok(json!("answered"))).resources(|_| Ok(Vec::new())).build();
    let cache = async |_: Operation, _: Next| Ok(Response::structured(json!({ "of": "ann" })));
    let ann = docs.with_header("Authorization", "ann");
    let garbled = ann.with_header("Authorization", "bøb");
    let add_token = async |mut operation: Operation, next: Next| {
        operation.meta_mut().insert("progressToken".to_owned(), json!(1));
        next.run(operation).await
    };
    for call in [
        garbled.get_page(page()),
        garbled.get_page(page()).layer(cache),
        ann.get_page(page()).header("Host", "other"),
        ann.get_page(page()).meta("progressToken", 1),
        ann.get_page(page()).layer(add_token),
    ] {
        assert_eq!(call.await.unwrap_err().kind(), ErrorKind::InvalidArguments);
    }
    assert_eq!(garbled.mcp().read_resource("doc://a").await.unwrap_err().kind(), ErrorKind::InvalidArguments);
}

pub async fn names() {
    let odd = odd_mcp::Client::fake_()
        .fake(|_| Ok(json!("fake")))
        .build(|_| Ok(json!("build")))
        .raw_("raw", |_| Ok(json!({ "structuredContent": 1 })))
        .with_header(|_| Ok(json!(operation().header("x-tenant"))))
        .build_();
    assert_eq!(odd.fake(Default::default()).await.unwrap(), "fake");
    assert_eq!(odd.build(Default::default()).await.unwrap(), "build");
    assert_eq!(odd.raw(Default::default()).await.unwrap(), 1);
    assert_eq!(odd.with_header_("X-Tenant", "ann").with_header(Default::default()).await.unwrap(), "ann");
}
