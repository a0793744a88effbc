//! Checks folded JSON against a shape. It splits large arrays and objects into small pieces for [`shape::conform`], so
//! that only one piece at a time is parsed into a tree.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{fold, is_large, key_and_value, members, parse, text};
use crate::shape::{self, Scalar, Shape, ShapeMismatch};

/// Far more than JSON can nest, so only a cycle of references meets it.
const MAX_DEPTH: usize = 512;

/// Does what [`shape::conform`] does, for a value that may be folded.
pub(crate) fn conform(value: &mut Value, shape: &Shape, named: &[Shape]) -> Result<(), ShapeMismatch> {
    let Some(json) = text(value) else { return shape::conform(value, shape, named) };
    let mut check = Check { named, known: HashMap::new(), depth: 0, output: None };
    let fit = check.value(json, shape).map_err(|Failure { path, message, .. }| ShapeMismatch { path, message })?;
    if fit == Fit::WithoutNulls {
        check.output = Some(String::with_capacity(json.len()));
        if let (Ok(_), Some(output)) = (check.value(json, shape), check.output) {
            *value = fold(output);
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    AsItIs,
    /// It fits once each `null` that stands for an absent field is dropped.
    WithoutNulls,
}

#[derive(Clone)]
struct Failure {
    path: String,
    message: String,
}

type Verdict = Result<Fit, Failure>;

struct Check<'a> {
    named: &'a [Shape],
    /// Cached verdicts, keyed by the addresses of a large piece and a shape. Without them, nested unions would take
    /// exponential time.
    known: HashMap<(usize, usize), Verdict>,
    depth: usize,
    /// Set for a second pass, which writes the JSON again without its stray nulls.
    output: Option<String>,
}

impl Check<'_> {
    fn value(&mut self, json: &str, shape: &Shape) -> Verdict {
        if self.depth > MAX_DEPTH || matches!(shape, Shape::Scalar(Scalar::Any)) {
            self.write(json);
            return Ok(Fit::AsItIs);
        }
        if !is_large(json) {
            return self.piece(json, shape);
        }
        let key = (json.as_ptr().addr(), std::ptr::from_ref(shape).addr());
        match self.known.get(&key).cloned() {
            Some(Ok(Fit::WithoutNulls)) if self.output.is_some() => {}
            Some(verdict) => {
                self.write(json);
                return verdict;
            }
            None => {}
        }
        self.depth += 1;
        let verdict = self.large(json, shape);
        self.depth -= 1;
        self.known.insert(key, verdict.clone());
        verdict
    }

    fn piece(&mut self, json: &str, shape: &Shape) -> Verdict {
        let mut value = parse(json);
        shape::conform(&mut value, shape, self.named)
            .map_err(|ShapeMismatch { path, message }| Failure { path, message })?;
        let shorter = json.contains("null").then(|| value.to_string()).filter(|kept| kept.len() < json.len());
        self.write(shorter.as_deref().unwrap_or(json));
        Ok(if shorter.is_some() { Fit::WithoutNulls } else { Fit::AsItIs })
    }

    fn large(&mut self, json: &str, shape: &Shape) -> Verdict {
        let is_array = json.starts_with('[');
        match shape {
            Shape::Ref { r#ref } => self.value(json, self.named.get(*r#ref).unwrap_or(&Shape::Scalar(Scalar::Any))),
            Shape::Union { union } => self.union(json, union),
            Shape::Array { array } if is_array => self.items(json, std::iter::repeat(&**array)),
            Shape::Tuple { tuple } if is_array && members(json).count() == tuple.len() => self.items(json, tuple),
            Shape::Tuple { .. } => Err(Failure::new("an array of the declared length", kind(json))),
            Shape::Object { object, rest } if !is_array => self.fields(json, object, rest.as_deref()),
            // The shape expects another type. An empty array or object gives the same error, without parsing the large
            // one.
            _ => self.piece(&if is_array { json!([]) } else { json!({}) }.to_string(), shape),
        }
    }

    fn items<'s>(&mut self, json: &str, shapes: impl IntoIterator<Item = &'s Shape>) -> Verdict {
        let mut fit = Fit::AsItIs;
        for (index, (item, shape)) in members(json).zip(shapes).enumerate() {
            self.write(if index == 0 { "[" } else { "," });
            fit = fit.max(self.value(item, shape).map_err(|failure| failure.under(&format!("[{index}]")))?);
        }
        self.write("]");
        Ok(fit)
    }

    fn fields(&mut self, json: &str, declared: &[(String, Shape, bool)], rest: Option<&Shape>) -> Verdict {
        let (mut fit, mut separator, mut is_present) = (Fit::AsItIs, "", vec![false; declared.len()]);
        self.write("{");
        for field in members(json) {
            let (key, value) = key_and_value(field);
            let index = declared.iter().position(|(name, ..)| *name == key);
            index.into_iter().for_each(|index| is_present[index] = true);
            let (shape, is_optional) = match index {
                Some(index) => (&declared[index].1, !declared[index].2),
                None => (rest.unwrap_or(&Shape::Scalar(Scalar::Any)), false),
            };
            if is_optional && value == "null" && shape::conform(&mut Value::Null, shape, self.named).is_err() {
                fit = Fit::WithoutNulls;
                continue;
            }
            self.write(std::mem::replace(&mut separator, ","));
            self.write(&field[..field.len() - value.len()]);
            fit = fit.max(self.value(value, shape).map_err(|failure| failure.under(&key))?);
        }
        self.write("}");
        match declared.iter().zip(is_present).find(|((.., required), is_present)| *required && !is_present) {
            Some(((name, ..), _)) => Err(Failure::new("a value", "nothing").under(name)),
            None => Ok(fit),
        }
    }

    /// The first variant that fits as it is, or else the first that fits at all.
    fn union(&mut self, json: &str, variants: &[Shape]) -> Verdict {
        let output = self.output.take();
        let (mut chosen, mut deepest) = (None, Failure::new("one of the declared types", kind(json)));
        for variant in variants {
            match self.value(json, variant) {
                Ok(Fit::AsItIs) => {
                    chosen = Some(variant);
                    break;
                }
                Ok(Fit::WithoutNulls) => chosen = chosen.or(Some(variant)),
                Err(failure) if failure.steps() > deepest.steps() => deepest = failure,
                Err(_) => {}
            }
        }
        self.output = output;
        self.value(json, chosen.ok_or(deepest)?)
    }

    fn write(&mut self, json: &str) {
        if let Some(output) = &mut self.output {
            output.push_str(json);
        }
    }
}

impl Failure {
    fn new(expected: &str, found: &str) -> Self {
        Self { path: String::new(), message: format!("expected {expected}, found {found}") }
    }

    fn under(self, step: &str) -> Self {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        Self { path: format!("{step}{dot}{}", self.path), ..self }
    }

    fn steps(&self) -> usize {
        self.path.split(['.', '[']).filter(|step| !step.is_empty()).count()
    }
}

fn kind(json: &str) -> &'static str {
    if json.starts_with('[') { "an array" } else { "an object" }
}
