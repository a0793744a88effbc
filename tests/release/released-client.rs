//! A client on the released runtime: `released-client login|call URL`.
//!
//! `login` stores a token as the released `toolbind login` does. It prints the link, and reads the redirect from its input.

use std::{env, error::Error, io};

use toolbind_runtime::serde_json::{Value, json};
use toolbind_runtime::{LoginOptions, Server, call_mcp_tool};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, verb, url] = &env::args().collect::<Vec<_>>()[..] else { return Err("login|call URL".into()) };
    let builder = Server::builder(r#"{"name": "notes"}"#).url(url);
    if verb == "call" {
        let reply: Value = call_mcp_tool(&builder.build()?, "read", json!({})).await?;
        println!("{reply}");
        return Ok(());
    }
    let options = LoginOptions { redirect_uri: "http://127.0.0.1/callback".into(), ..LoginOptions::default() };
    let login = builder.login(options).await?;
    println!("{}", login.link());
    let mut redirect = String::new();
    io::stdin().read_line(&mut redirect)?;
    Ok(login.finish(redirect.trim()).await?)
}
