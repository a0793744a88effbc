//! Hands out a stored token, and renews it once for all the calls and processes that need it.

use std::sync::{Arc, Mutex};

use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};

use super::{Refused, slot::LoginSlot, token::Tokens};
use crate::{ErrorKind, endpoint::Secrets, fault::Fault, lock};

type Found = Result<Option<Tokens>, Fault>;
type Lookup = Shared<BoxFuture<'static, Found>>;

pub(super) struct StoredTokens {
    pub slot: LoginSlot,
    secrets: Arc<Secrets>,
    /// The latest read of the token file. Calls share it until its token is due for renewal or is refused.
    latest: Mutex<Option<Lookup>>,
}

impl StoredTokens {
    pub fn new(slot: LoginSlot, secrets: Arc<Secrets>) -> Self {
        Self { slot, secrets, latest: Mutex::default() }
    }

    pub async fn token(&self, refused: Option<Refused>) -> Result<Option<String>, Fault> {
        let (lookup, was_joined) = self.lookup(refused.as_ref());
        let mut tokens = lookup.await?;
        if was_joined && is_refused(tokens.as_ref(), refused.as_ref()) {
            // The lookup that we joined began before this token was refused, and returned it again. Start a new one.
            tokens = self.lookup(refused.as_ref()).0.await?;
        }
        Ok(tokens.map(|tokens| tokens.access_token))
    }

    /// The lookup to wait for, and whether it had been started already.
    fn lookup(&self, refused: Option<&Refused>) -> (Lookup, bool) {
        let mut latest = lock(&self.latest);
        let serves = |found: &Found| found.as_ref().is_ok_and(|tokens| !is_spent(tokens.as_ref(), refused));
        if let Some(lookup) = latest.as_ref().filter(|lookup| lookup.peek().is_none_or(serves)) {
            return (lookup.clone(), true);
        }
        // Run in a task, so that cancelling the call can't interrupt a renewal. The server may already have replaced
        // the refresh token, and the new one would be lost.
        let task = tokio::spawn(find(self.slot.clone(), self.secrets.clone(), refused.cloned()));
        let stopped = |_| Err(Fault::fatal(ErrorKind::Auth, "renewing the token was interrupted"));
        (latest.insert(task.map(move |found| found.unwrap_or_else(stopped)).boxed().shared()).clone(), false)
    }
}

fn is_refused(tokens: Option<&Tokens>, refused: Option<&Refused>) -> bool {
    refused.is_some_and(|refused| refused.0.as_ref() == tokens.map(|tokens| &tokens.access_token))
}

fn is_spent(tokens: Option<&Tokens>, refused: Option<&Refused>) -> bool {
    is_refused(tokens, refused) || tokens.is_some_and(Tokens::is_due)
}

async fn find(slot: LoginSlot, secrets: Arc<Secrets>, refused: Option<Refused>) -> Found {
    let load = || slot.load().map(|held| held.inspect(|held| held.grant.note_secrets(&secrets)));
    let needs_refresh = |tokens: &Tokens| tokens.refresh_token.is_some() && is_spent(Some(tokens), refused.as_ref());
    let tokens = load()?.and_then(|held| held.grant.tokens);
    if !tokens.as_ref().is_some_and(needs_refresh) {
        return Ok(tokens);
    }
    let lock = slot.files.lock().await?;
    // Another process may have renewed them while this one waited.
    let Some(mut held) = load()? else { return Ok(None) };
    let grant = &mut held.grant;
    let Some(old) = grant.tokens.clone().filter(needs_refresh) else { return Ok(held.grant.tokens) };
    grant.tokens = match grant.refresh(&old).await {
        Ok(tokens) => tokens,
        Err(_) if !old.has_expired() && !is_refused(Some(&old), refused.as_ref()) => return Ok(Some(old)),
        Err(error) => {
            let message = format!("the token can't be renewed: {}", error.message());
            let is_final = ["invalid_client", "unauthorized_client"].iter().any(|code| message.contains(code));
            let fault = if is_final { Fault::fatal(ErrorKind::Auth, message) } else { Fault::did_not_run(message) };
            let details = error.details().iter().filter(|(label, _)| *label == "reason");
            return Err(fault.map_error(|own| details.fold(own, |own, (label, text)| own.with_detail(label, text))));
        }
    };
    grant.note_secrets(&secrets);
    let tokens = grant.tokens.clone();
    slot.put_back(&lock, held)?;
    Ok(tokens)
}
