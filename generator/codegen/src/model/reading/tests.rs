use super::prose::{description, only_repeats};

#[test]
fn a_description_keeps_rules_and_loses_pitches() {
    let long = "It is described at length. ".repeat(30) + "It is nice, and pleasant to look at.";
    for (text, is_typed, kept, gone) in [
        ("Lists files. Perfect for tidy people. Only works in /data.", false, "Lists files. Only works", "Perfect"),
        ("Deletes. Use this tool when you must, as it is permanent.", false, "permanent", "\n"),
        ("Use this to list files.", false, "Use this to list files.", "\n"),
        ("Gets it.\n\nReturns:\n    The item\n\nWarning:\n    Slow", true, "Warning: Slow", "The item"),
        ("Gets it.\n\nReturns:\n    The item", false, "Returns: The item", "\n"),
        ("Gets it.\nReturns:\n    Items. Never more than ten.", true, "Never more than ten.", "Items"),
        ("Gets it.\n\nUse this tool when:\n- you are curious\n- you are bored\n\nIt is slow.", false, "slow", "bored"),
        (format!("{long} Dates are YYYY-MM-DD, e.g. 2026-01-31.").as_str(), false, "Dates are YYYY", "nice"),
        (format!("{long} Modes:\n- fast\n- slow").as_str(), false, "Modes: - fast - slow", "nice"),
        (format!("{long}\n\n不可恢复").as_str(), false, "不可恢复", "nice"),
    ] {
        let short = description(text, &[], is_typed);
        assert!(short.text.contains(kept) && !short.text.contains(gone), "{text} gave {}", short.text);
    }
}

#[test]
fn a_section_on_arguments_is_taken_apart() {
    let text = "Gets prices.\n\nArgs:\n    ctx: The context\n    day (str): As YYYYMMDD,\n        in Seoul\n    \
        - `limit` (int, default 5): Rows\n    other: Unknown to the schema\n\nIt is slow.";
    let short = description(text, &["limit".into(), "day".into()], false);
    assert_eq!(short.arguments, [(1, "As YYYYMMDD, in Seoul".to_owned()), (0, "Rows (int, default 5)".to_owned())]);
    assert_eq!(short.text.trim(), "Gets prices. other: Unknown to the schema It is slow.");
}

#[test]
fn a_comment_that_only_repeats_a_name_is_known() {
    for (text, names, repeats) in [
        ("The name of the entity.", "entities name", true),
        ("An array of entity names", "entityNames", true),
        ("The name of the project", "project", false),
        ("Size in bytes", "size", false),
        ("* for a name", "name", false),
        ("名称", "name", false),
    ] {
        assert_eq!(only_repeats(text, names), repeats, "{text}");
    }
}
