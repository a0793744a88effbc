//! The names that types get, and those that they keep as aliases.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{model, model_with, object, random};
use crate::catalog::Catalog;
use crate::drift::{self, Context};
use crate::model::rust::Type;
use crate::model::{ServerLock, ServerModel};

fn tool(name: &str, properties: Value) -> Value {
    json!({"name": name, "inputSchema": object(properties, &[])})
}

fn choice(value: &str) -> Value {
    json!({"enum": [value, "other"]})
}

/// The types that are neither inputs nor outputs, each followed by its hidden names.
fn nested(model: &ServerModel) -> Vec<String> {
    let is_root = |name: &str| model.tools.iter().any(|tool| tool.type_names().contains(&name));
    let names = model.rust.declarations.iter().map(|it| it.name.as_str()).filter(|name| !is_root(name));
    let mut lines = Vec::from_iter(names.map(|name| {
        let former = model.rust.former_names.iter().filter(|(_, now)| *now == name);
        former.fold(name.to_owned(), |line, (former, _)| format!("{line} {former}"))
    }));
    lines.sort();
    lines
}

fn renamed(tools: &Value, rename: Value, lock: &ServerLock) -> ServerModel {
    model_with(tools.clone(), json!({ "rename": rename }), lock)
}

fn two_states() -> Value {
    json!([
        tool("list_alerts", json!({"state": choice("fixed")})),
        tool("list_pulls", json!({"state": choice("open")}))
    ])
}

#[test]
fn a_type_is_named_for_its_place() {
    let (id, url) = (object(json!({"id": {}}), &["id"]), object(json!({"url": {}}), &["url"]));
    let versioned = |tag: &str| {
        let tags = json!({"schema": {"const": format!("com.example.{tag}")}, "version": {"const": "2"}});
        object(tags, &["schema"])
    };
    let counted = json!({
        "type": "object",
        "properties": {"recipients": {"type": "array", "items": {"$ref": "#/$defs/def29"}}},
        "$defs": {"def29": id},
    });
    for (tools, expected) in [
        // A word that only one type has, and that says something, needs nothing more.
        (json!([tool("get", json!({"detail": choice("full")}))]), &["Detail"][..]),
        (json!([tool("get", json!({"state": choice("open")}))]), &["GetState State"]),
        (two_states(), &["ListAlertsState State", "ListPullsState"]),
        (
            json!([tool("invite", json!({"guest": object(json!({"type": choice("a")}), &[])}))]),
            &["Guest", "GuestType Type"],
        ),
        (
            json!([
                tool("create_issue", json!({"state": choice("a")})),
                tool("list_issues", json!({"state": choice("a")})),
                tool("ping", json!({}))
            ]),
            &["IssueState State"],
        ),
        (json!([{"name": "send", "inputSchema": counted}]), &["Recipient Def29"]),
        (json!([tool("link", json!({"target": {"anyOf": [id, url]}}))]), &["Target", "TargetId", "TargetUrl"]),
        (
            json!([{"name": "run", "outputSchema": {"oneOf": [versioned("crash"), url]}}]),
            &["Crash RunOutputComExampleCrash", "RunOutputObject RunOutputUrl", "Schema", "Version"],
        ),
        (json!([tool("plan", json!({"inputs": {"type": "array", "items": id}}))]), &["PlanInputItem Input"]),
    ] {
        assert_eq!(nested(&model(tools.clone())), expected, "{tools}");
    }
}

#[test]
fn a_long_name_loses_whole_words() {
    let name = "synchronise_every_organisation_membership_with_the_directory_provider";
    let model = model(json!([tool(name, json!({"mode": choice("a")}))]));
    assert_eq!(nested(&model), ["OrganisationMembershipWithTheDirectoryProviderMode Mode"]);
    let input = "SynchroniseEveryOrganisationMembershipWithTheDirectoryProviderInput";
    assert_eq!(model.tools[0].input.name, input);
    assert_eq!(model.rust.former_names["SynchroniseEveryOrganisationMembershipWithTheDirectoryProInput"], input);
}

#[test]
fn a_lock_keeps_a_name_that_a_new_tool_makes_ambiguous() {
    let detail = |name: &str| tool(name, json!({"detail": choice(name)}));
    let both = json!([detail("a"), detail("b")]);
    assert_eq!(nested(&model(both.clone())), ["ADetail Detail", "BDetail"]);
    assert_eq!(nested(&model_with(both, json!({}), &model(json!([detail("b")])).lock)), ["ADetail", "Detail"]);
}

#[test]
fn a_rename_takes_any_name_of_the_type_and_keeps_them_all() {
    let none = ServerLock::default();
    for old in ["State", "ListAlertsState"] {
        let first = renamed(&two_states(), json!({ old: "Stage" }), &none);
        assert_eq!(nested(&first), ["ListPullsState", "Stage ListAlertsState State"]);
        let second = renamed(&two_states(), json!({"Stage": "Phase"}), &first.lock);
        assert_eq!(nested(&second), ["ListPullsState", "Phase ListAlertsState Stage State"]);
        let undone = renamed(&two_states(), json!({}), &second.lock);
        assert_eq!(nested(&undone), ["ListAlertsState Phase Stage State", "ListPullsState"]);
        let refusal = renamed(&two_states(), json!({"ListPullsState": "Stage"}), &undone.lock).check_renames();
        assert!(refusal.unwrap_err().contains("as an alias of `ListAlertsState`"));
    }
    let back = renamed(&two_states(), json!({"ListAlertsState": "State", "ListPullsInput": "Query"}), &none);
    assert_eq!(nested(&back), ["ListPullsState", "State ListAlertsState"]);
    assert_eq!(back.tools[1].input.name, "Query");
    assert_eq!(back.typescript.former_names("Query"), ["ListPullsInput"]);
}

#[test]
fn a_rename_that_cannot_be_obeyed_says_why() {
    let none = ServerLock::default();
    for (rename, reason) in [
        (json!({"State": "ListPullsState"}), "another type has that name"),
        (json!({"ListPullsState": "State"}), "another type has that name"),
        (json!({"State": "Stage", "ListPullsState": "Stage"}), "another type has that name"),
        (json!({"State": "Stage", "ListAlertsState": "Phase"}), "is the same type"),
    ] {
        let refusal = renamed(&two_states(), rename, &none).check_renames().unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    }
    for (rename, reason) in [
        (json!({"State": "my state"}), "starts with a capital"),
        (json!({"State": "Client"}), "uses that name"),
        (json!({"State": "Promise"}), "uses that name"),
        (json!({"A": "B", "B": "A"}), "is renamed too"),
    ] {
        let error = serde_json::from_value::<crate::ServerSettings>(json!({ "rename": rename })).unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
    }
    let idle = renamed(&two_states(), json!({"pulls_state": "Stage"}), &none);
    assert_eq!(idle.check_renames(), Ok(()));
    assert!(idle.diagnostics[0].message.ends_with("did you mean \"ListPullsState\"?"), "{:?}", idle.diagnostics);
}

#[test]
fn a_few_tools_get_the_names_that_they_have_among_all() {
    let tools = json!([tool("a", json!({"detail": choice("a")})), tool("b", json!({"detail": choice("b")}))]);
    let part = model(tools.clone()).lock.of_tools(["a"].into_iter());
    assert_eq!(nested(&model_with(json!([tools[0]]), json!({}), &part)), ["ADetail Detail"]);
}

#[test]
fn diff_sees_no_break_in_a_new_name() {
    let catalog = |tools: &Value| Catalog::parse(&tools.to_string()).unwrap();
    let (old, mut new) = (two_states(), two_states());
    new[0]["inputSchema"]["properties"]["limit"] = json!({"type": "integer"});
    // A lock as the release wrote it, which has keys alone.
    let mut lock = model(old.clone()).lock;
    lock.names.clear();
    lock.aliases.clear();
    let settings = serde_json::from_value(json!({"rename": {"ListPullsState": "Stage"}})).unwrap();
    let changes = drift::between(
        &catalog(&old),
        &catalog(&new),
        &Context { settings, lock, has_rust: true, ..Context::default() },
    );
    let found = Vec::from_iter(changes.iter().map(|it| (it.path.as_str(), it.breaking, it.rust.len())));
    assert_eq!(found, [("input.limit", false, 0)]);
}

#[test]
fn every_name_in_a_lock_stays_with_its_type() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let first = model(random::tools(rng));
        let second = model_with(random::tools(rng), json!({}), &first.lock);
        for name in first.lock.types.keys().chain(first.lock.aliases.keys()) {
            assert_eq!(second.lock.target(name), first.lock.target(name), "seed {seed}");
        }
        let declaration = |name: &str| {
            let name = first.rust.former_names.get(name).map_or(name, String::as_str);
            match first.rust.aliases.get(name) {
                Some(Type::Named { name, .. }) => name.clone(),
                _ => name.to_owned(),
            }
        };
        for (alias, key) in &first.lock.aliases {
            assert!(first.rust.has_name(alias) && first.rust.has_name(key), "seed {seed}: {alias}");
            assert_eq!(declaration(alias), declaration(key), "seed {seed}");
        }
    }
}
