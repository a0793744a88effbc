//! Chooses the `reqwest::Client`, and with it the pool of sockets, that a connection uses.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use reqwest::{Client, Url, redirect};

use crate::{fault::Fault, lock, transport::network};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Node and uvicorn close a connection that is idle for five seconds, so we stop using it sooner. If a request were
/// sent just as the server closed the connection, we could not tell whether it had run.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
const MAX_REDIRECTS: usize = 5;

/// No client here holds a header or a cookie of ours, so tenants can share one.
#[derive(Clone, Default)]
pub(crate) struct Pool {
    /// The program's own client, which serves every connection.
    own: Option<Client>,
    /// The client of all tenants, and the URL that it was made for. Making one reads the system's certificates, which
    /// is too slow to do for each of them.
    of_tenants: Arc<Mutex<Option<(Url, Client)>>>,
}

impl Pool {
    pub fn of(own: Client) -> Self {
        Self { own: Some(own), ..Self::default() }
    }

    pub(super) fn client(&self, url: &Url, is_for_tenant: bool) -> Result<Client, Fault> {
        if let Some(own) = &self.own {
            return Ok(own.clone());
        }
        if !is_for_tenant {
            return new_client(url);
        }
        let mut shared = lock(&self.of_tenants);
        if let Some((_, client)) = shared.as_ref().filter(|(made_for, _)| made_for.origin() == url.origin()) {
            return Ok(client.clone());
        }
        let client = new_client(url)?;
        *shared = Some((url.clone(), client.clone()));
        Ok(client)
    }
}

fn new_client(url: &Url) -> Result<Client, Fault> {
    let origin = url.origin();
    // Any header may be a credential, so a redirect to another origin is not followed at all.
    let same_origin = redirect::Policy::custom(move |attempt| {
        let keeps_the_body = matches!(attempt.status().as_u16(), 307 | 308);
        if keeps_the_body && attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    let builder = network::client_builder(url)
        .redirect(same_origin)
        .referer(false)
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(IDLE_TIMEOUT);
    network::build(builder)
}
