//! The settings and policy of a `toolbind.json` that is a source, under any name and in any folder.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};
use toolbind_sandbox::Policy;

use super::{Error, Sdk, policy, stored};
use crate::settings::ServerSettings;

#[derive(Default)]
pub(crate) struct Rules {
    pub settings: BTreeMap<String, ServerSettings>,
    pub policy: Policy,
    written_policy: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Contents {
    settings: BTreeMap<String, ServerSettings>,
    policy: policy::Entry,
}

impl Rules {
    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let help = "correct the file there";
        let mut root: Map<String, Value> = stored::parse(path, text, help)?;
        policy::refuse_strays(path, &root)?;
        let Contents { settings, policy } = stored::parse(path, text, help)?;
        Ok(Self { settings, policy: policy.into(), written_policy: root.remove("policy") })
    }
}

impl Sdk {
    /// Takes on the policy of `rules`. It gives false, and changes nothing, if the folder has another.
    pub(crate) fn adopt_policy(&mut self, rules: &Rules) -> bool {
        if rules.policy == Policy::default() {
            return true;
        }
        if self.config.policy == Policy::default() {
            self.config.edit(&[], "policy", rules.written_policy.clone());
            self.config.policy = rules.policy.clone();
        }
        self.config.policy == rules.policy
    }
}
