//! Freezes an endpoint's environment variables while calls are running. Otherwise a reconnect could read a changed
//! token, and retry a call under another account.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use crate::lock;

/// The process's environment as one client sees it. Clones share what they have read.
#[derive(Clone, Default)]
pub(crate) struct Environment(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    read: HashMap<String, Option<String>>,
    holds: Weak<()>,
}

/// The variables keep their values until the last of these is dropped.
pub(crate) struct HeldVariables {
    _shared: Arc<()>,
}

impl Environment {
    /// Freezes the variables for one call. Overlapping calls share a connection, so they all get the values that the
    /// first of them read.
    pub fn hold(&self) -> HeldVariables {
        let mut state = lock(&self.0);
        let shared = state.holds.upgrade().unwrap_or_else(|| {
            for (name, value) in &mut state.read {
                *value = std::env::var(name).ok();
            }
            Arc::new(())
        });
        state.holds = Arc::downgrade(&shared);
        HeldVariables { _shared: shared }
    }

    /// Lets the next call read the variables again, even if earlier calls still hold them.
    pub fn release(&self) {
        lock(&self.0).holds = Weak::new();
    }

    pub fn get(&self, name: &str) -> Option<String> {
        let mut state = lock(&self.0);
        if state.holds.strong_count() == 0 {
            state.read.remove(name);
        }
        state.read.entry(name.to_owned()).or_insert_with(|| std::env::var(name).ok()).clone()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::endpoint::{Overrides, Place};

    #[test]
    fn a_reconnect_uses_the_token_that_the_call_began_with() {
        // SAFETY: no other test uses this variable, and std orders its own reads and writes of the environment.
        let become_tenant = |token: &str| unsafe { std::env::set_var("HELD_TENANT_TOKEN", token) };
        let stored = serde_json::json!({"url": "http://127.0.0.1/mcp", "headers": {"x-token": "${HELD_TENANT_TOKEN}"}});
        let address = Overrides::default().over(Some(serde_json::from_value(stored).unwrap()));
        let token = || match address.resolve("held", &Arc::default()).unwrap() {
            Place::Http(http) => http.headers[0].1.clone(),
            Place::Stdio(_) => panic!("the endpoint is a URL"),
        };

        become_tenant("a");
        let first_call = address.environment.hold();
        assert_eq!(token(), "a");
        become_tenant("b");
        assert_eq!(token(), "a");
        drop(first_call);

        let _second_call = address.environment.hold();
        become_tenant("c");
        assert_eq!(token(), "b");
        address.environment.release();
        assert_eq!(token(), "c");
    }
}
