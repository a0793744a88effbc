//! The store's URL, whose password no message may show.

use std::fmt;

use redis::io::tcp::TcpSettings;
use redis::{Client, IntoConnectionInfo, RedisError};
use toolbind_runtime::Endpoint;

use crate::Error;

const SETTING: &str = "serve.store";

/// Where the store is, and how to log in to it. It displays as the host and the port.
pub(super) struct Address(Client);

impl Address {
    /// Expands the variables in `url`, and reads it. An error never quotes it.
    pub fn parse(url: &str) -> Result<Self, Error> {
        Endpoint::withhold(url);
        let url = Endpoint::expand_variables(url, SETTING).map_err(|error| Error::invalid(error.message()))?;
        let invalid = |why: &str| {
            Error::invalid(format!("the URL of the store (--store or `{SETTING}`) is not valid: {why}"))
                .with_help("write redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS")
        };
        let Some(("redis" | "rediss", rest)) = url.split_once("://") else {
            return Err(invalid("it does not start with redis:// or rediss://"));
        };
        // Such a character ends the host, so the start of the password would be read, and shown, as the host or port.
        if rest.contains('#') || rest.rsplit_once('@').is_some_and(|(login, _)| login.contains(['/', '?'])) {
            return Err(invalid("it can have no `#`, and a password needs %23, %2F and %3F for `#`, `/` and `?`"));
        }
        let unreadable = |_: RedisError| invalid("its host, port or database can't be read");
        let info = url.as_str().into_connection_info().map_err(unreadable)?;
        // Each command is waited for, so gathering small packets would only delay it.
        let info = info.set_tcp_settings(TcpSettings::default().set_nodelay(true));
        Client::open(info).map(Self).map_err(unreadable)
    }

    pub fn client(&self) -> &Client {
        &self.0
    }

    /// The error's text without the password. A server that does not know a command quotes its arguments.
    pub fn explain(&self, error: &RedisError) -> String {
        match self.0.get_connection_info().redis_settings().password() {
            Some(password) if !password.is_empty() => error.to_string().replace(password, "***"),
            _ => error.to_string(),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.get_connection_info().addr())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_shows_only_its_host_and_port() {
        for (url, shown) in [
            ("redis://store", "store:6379"),
            ("rediss://me:hunter%2F2@store:7000/3", "store:7000"),
            ("redis://:hunter@2@store", "store:6379"),
            ("redis://:${TOOLBIND_TEST_UNSET:-hunter}@store", "store:6379"),
        ] {
            assert_eq!(Address::parse(url).unwrap().to_string(), shown);
        }
    }

    #[test]
    fn a_bad_url_is_refused_without_being_quoted() {
        for url in [
            "hunter",
            "http://:hunter@store",
            "redis://:hunter@",
            "redis://:hunter@store:port",
            "redis://:hunter@store/first",
            "redis://hunter:12/34@store",
            "redis://hunter:12?34@store",
            "rediss://:hunter@store#insecure",
            "redis://:hunter@${TOOLBIND_TEST_UNSET}",
        ] {
            let error = Address::parse(url).err().expect(url).to_string();
            assert!(!error.contains("hunter"), "{error}");
        }
    }

    #[test]
    fn an_error_that_quotes_the_password_loses_it() {
        let error = RedisError::from(std::io::Error::other("unknown command 'AUTH', with args 'hunter/2'"));
        let text = Address::parse("redis://:hunter%2F2@store").unwrap().explain(&error);
        assert_eq!(text, "unknown command 'AUTH', with args '***'");
    }
}
