use super::*;

/// Also checks that a second pass finds nothing more.
fn stored(endpoint: Endpoint) -> serde_json::Value {
    let (safe, _) = endpoint.without_secrets("my-db");
    assert!(safe.without_secrets("my-db").1.is_empty());
    safe.to_json()
}

#[test]
fn urls() {
    for (url, expected) in [
        ("http://h:80/a@b", "http://h:80/a@b"),
        ("http://me:p@ss@h/", "http://me:${MY_DB_PASSWORD}@h/"),
        ("http://me:p/a?s#s@h/?k=1", "http://me:${MY_DB_PASSWORD}@h/?k=${MY_DB_K}"),
        ("http://h:${PORT}/a@b", "http://h:${PORT}/a@b"),
        ("http://tok@h/", "http://${MY_DB_USER}@h/"),
        ("http://h?k=é&k=2&e=#f", "http://h?k=${MY_DB_K}&k=${MY_DB_K_2}&e=#f"),
        ("http://h?a=${MY_DB_B}&b=2", "http://h?a=${MY_DB_B}&b=${MY_DB_B_2}"),
        ("http://h?k=a${1}b", "http://h?k=${MY_DB_K}"),
        ("http://h?opaque", "http://h?${MY_DB_QUERY}"),
        ("http://h?mcp_url=1", "http://h?mcp_url=${MY_DB_MCP_URL_2}"),
        ("${BASE}/mcp?to=http://a:b@c", "${BASE}/mcp?to=${MY_DB_TO}"),
        ("${URL:-http://h?a=1}", "${URL:-http://h?a=1}"),
        ("${URL:-http://me:p@h}/mcp", "${URL}/mcp"),
        ("http://h?token=${T:-t}&v=${V:-2}", "http://h?token=${T}&v=${V:-2}"),
    ] {
        let endpoint = Endpoint::Http { url: url.into(), headers: Default::default() };
        assert_eq!(stored(endpoint)["url"], expected);
    }
}

#[test]
fn arguments() {
    let innocent = "--max-tokens|5|--token-file|t|--sort-key|id|--no-token|x|ssh://git@h|--token|--v";
    for (args, expected) in [
        (innocent, innocent),
        ("--api-key|k|x", "--api-key|${MY_DB_API_KEY}|x"),
        ("--accessToken=a=b|x", "--accessToken=${MY_DB_ACCESSTOKEN}|x"),
        ("-e|MY_DB_SECRET=s", "-e|MY_DB_SECRET=${MY_DB_SECRET}"),
        ("--header=Authorization: Bearer t", "--header=Authorization: ${MY_DB_AUTHORIZATION}"),
        ("--dsn=pg://u:p@h/d?ssl=1", "--dsn=pg://u:${MY_DB_PASSWORD}@h/d?ssl=1"),
        ("http://h?token=t&v=2", "http://h?token=${MY_DB_TOKEN}&v=2"),
        ("--token|${MINE}", "--token|${MINE}"),
        ("--token|${MINE:-t}|${API_KEY:-k}|${LOG:-info}", "--token|${MINE}|${API_KEY}|${LOG:-info}"),
        ("--cookie|session=0123456789; user=${ME}", "--cookie|${MY_DB_COOKIE}"),
    ] {
        let args = args.split('|').map(String::from).collect();
        let endpoint = Endpoint::Stdio { command: "x".into(), args, env: Default::default(), cwd: None };
        assert_eq!(stored(endpoint)["args"], serde_json::json!(Vec::from_iter(expected.split('|'))));
    }
}
