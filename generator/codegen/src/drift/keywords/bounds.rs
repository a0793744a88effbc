//! Compares numeric limits such as `minimum` and `maxLength`, for which we can tell tighter from looser.

use serde_json::Value;

use super::cases::Case;
use super::{Finding, Weight};
use crate::drift::annotations::divides;

/// For a type, the keywords of its least and greatest size.
const SIZES: [(&str, &str, &str); 3] = [
    ("string", "minLength", "maxLength"),
    ("array", "minItems", "maxItems"),
    ("object", "minProperties", "maxProperties"),
];
const NUMBERS: [&str; 5] = ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"];

pub(super) fn is_bound(keyword: &str) -> bool {
    NUMBERS.contains(&keyword) || SIZES.iter().any(|(_, least, most)| keyword == *least || keyword == *most)
}

/// The bounds in `to` that may refuse a value which `from` accepts.
pub(super) fn tighter(from: &Case<'_>, to: &Case<'_>) -> Vec<Finding> {
    let mut keywords = Vec::new();
    if let Some(&(_, least, most)) = SIZES.iter().find(|(ty, ..)| *ty == from.ty) {
        let lower = |case: &Case<'_>| numbers(case, least).fold(0.0, f64::max);
        keywords.extend((lower(to) > lower(from)).then_some(least));
        keywords.extend((at_most(to, most) < at_most(from, most)).then_some(most));
    }
    if matches!(from.ty, "integer" | "number") {
        for (inclusive, exclusive, sign) in
            [("minimum", "exclusiveMinimum", 1.0), ("maximum", "exclusiveMaximum", -1.0)]
        {
            let limit = |case: &Case<'_>| limit(case, inclusive, exclusive, sign);
            keywords.extend((limit(to) > limit(from)).then_some(inclusive));
        }
        let known = || numbers(from, "multipleOf").chain((from.ty == "integer").then_some(1.0));
        let is_new = |divisor: f64| !known().any(|known| divides(divisor, known));
        keywords.extend(numbers(to, "multipleOf").any(is_new).then_some("multipleOf"));
    }
    let weight = if from.ty == "object" { Weight::Untyped } else { Weight::Typed };
    let origin = |keyword: &str| to.parts.iter().find(|part| part.get(keyword).is_some());
    keywords.into_iter().map(|keyword| Finding::new(keyword, weight, origin(keyword))).collect()
}

pub(super) fn at_most(case: &Case<'_>, keyword: &str) -> f64 {
    numbers(case, keyword).fold(f64::INFINITY, f64::min)
}

fn numbers(case: &Case<'_>, keyword: &str) -> impl Iterator<Item = f64> {
    case.parts.iter().filter_map(move |part| part.get(keyword)?.as_f64())
}

/// The tightest bound, and whether it is exclusive. `sign` is -1 for an upper bound, so that greater always means
/// tighter.
fn limit(case: &Case<'_>, inclusive: &str, exclusive: &str, sign: f64) -> (f64, bool) {
    let limits = case.parts.iter().flat_map(|part| {
        // In draft 4, `exclusiveMinimum: true` is a flag that makes `minimum` exclusive, and likewise for the maximum.
        let is_flagged = part.get(exclusive) == Some(&Value::Bool(true));
        [(inclusive, is_flagged), (exclusive, true)]
            .map(|(keyword, open)| Some((sign * part.get(keyword)?.as_f64()?, open)))
    });
    let limits = limits.flatten().map(|(number, open)| match case.ty {
        "integer" => (if open { number.floor() + 1.0 } else { number.ceil() }, false),
        _ => (number, open),
    });
    limits.fold((f64::NEG_INFINITY, false), |tightest, limit| if limit > tightest { limit } else { tightest })
}
