//! Which of tsc's complaints show that a script is wrong, and not merely loose.

use super::diagnostic::Diagnostic;

const UNKNOWN_NAME: [u32; 2] = [2304, 2552];
const NO_SUCH_PROPERTY: u32 = 2339;
const MISSPELT_PROPERTY: u32 = 2551;
const EXCESS_PROPERTY: [u32; 2] = [2353, 2561];
const MISMATCH: [u32; 7] = [2322, 2345, 2559, 2739, 2740, 2741, 2820];
const ARGUMENT_COUNT: u32 = 2554;
const NOT_ITERABLE: u32 = 2488;

/// What tsc infers where it knows nothing, as for the values of `Object.entries(anything)`.
const VAGUE_TYPES: [&str; 5] = ["{}", "never", "object", "unknown", "unknown[]"];
/// tsc widens a literal in a variable, as in `let mode = 'full'`, to one of these. Its value may still be valid, which
/// the check at run time decides.
const WIDENED_TYPES: [&str; 3] = ["boolean", "number", "string"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Harmless,
    /// A mistake only if it involves a tool's types. A script may be loose with its own values, such as by adding
    /// properties to an object.
    MistakeIfAboutTools,
    Mistake,
}

pub(super) fn on(diagnostic: &Diagnostic, source: &str) -> Verdict {
    let (before, from) = source.split_at(diagnostic.offset);
    let (name, after) = from.split_at(from.find(|c| !is_name_part(c)).unwrap_or(from.len()));
    let reason = diagnostic.text.last().map_or("", String::as_str);
    match diagnostic.code {
        code if UNKNOWN_NAME.contains(&code) => {
            let is_type = name.starts_with(char::is_uppercase) && !after.starts_with(['.', '(']);
            if is_type || source.contains(&format!("typeof {name}")) { Verdict::Harmless } else { Verdict::Mistake }
        }
        NO_SUCH_PROPERTY | MISSPELT_PROPERTY if is_assigned(name, source) => Verdict::Harmless,
        MISSPELT_PROPERTY => Verdict::Mistake,
        NO_SUCH_PROPERTY => {
            // If tsc gives a reason, the type is a union that has one member without the property. Another member may
            // have it.
            let is_union = diagnostic.text.len() > 1;
            let is_vague = VAGUE_TYPES.iter().any(|vague| reason.ends_with(&format!("on type '{vague}'.")));
            if is_union || is_vague { Verdict::Harmless } else { Verdict::MistakeIfAboutTools }
        }
        code if MISMATCH.contains(&code) => {
            let is_declared = ["const", "let", "var"].iter().any(|keyword| before.trim_end().ends_with(keyword));
            // tsc infers `{}` for an object that is filled in later. But a `{}` written right here really is empty.
            if is_inference_at_fault(reason) && !from.starts_with("{}") {
                Verdict::Harmless
            } else if is_declared {
                Verdict::Mistake
            } else {
                Verdict::MistakeIfAboutTools
            }
        }
        code if EXCESS_PROPERTY.contains(&code) || code == ARGUMENT_COUNT => Verdict::MistakeIfAboutTools,
        NOT_ITERABLE if reason.starts_with("Type 'Async") || reason.starts_with("Type 'Promise<") => Verdict::Mistake,
        _ => Verdict::Harmless,
    }
}

fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// Whether the script sets a property of this name on anything.
fn is_assigned(name: &str, source: &str) -> bool {
    let property = format!(".{name}");
    source.match_indices(&property).any(|(at, _)| {
        let after = source[at + property.len()..].trim_start();
        let operator = after.strip_prefix("??").or(after.strip_prefix("||")).unwrap_or(after);
        operator.starts_with('=') && !operator.starts_with("==")
    })
}

/// Whether a reason such as `Type 'A' is not assignable to type 'B'.` may come from weak inference, so that the value
/// may fit after all.
fn is_inference_at_fault(reason: &str) -> bool {
    let Some((given, wanted)) = reason.split_once("' is not assignable to ") else {
        return reason.contains(" in type '{}' ") || reason.starts_with("Type '{}' ") || reason.starts_with("Target ");
    };
    let given = given.split_once('\'').map_or(given, |(_, name)| name);
    let wanted = wanted.split_once('\'').map_or(wanted, |(_, name)| name);
    let has_literals = match given {
        "string" => wanted.starts_with('"') || wanted.contains("| \"") || is_alias(wanted),
        "number" => wanted.starts_with(|c: char| c.is_ascii_digit() || c == '-') || is_alias(wanted),
        _ => wanted.starts_with("true") || wanted.starts_with("false"),
    };
    // The types say `number` for every integer, and a BigInt is sent as one.
    let takes_numbers = wanted.trim_end_matches(['\'', '.']).split(" | ").any(|member| member == "number");
    let is_big_integer = given == "bigint" && (takes_numbers || is_alias(wanted));
    is_big_integer || VAGUE_TYPES.contains(&given) || (WIDENED_TYPES.contains(&given) && has_literals)
}

/// Whether the wanted type is just a name, which may stand for a union of literals.
fn is_alias(wanted: &str) -> bool {
    wanted.starts_with(char::is_uppercase) && wanted.trim_end_matches(['\'', '.']).chars().all(is_name_part)
}
