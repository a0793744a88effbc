//! One YAML 1.2 document. The parser gives events; types, aliases and limits are decided here, as they are on Node.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use saphyr_parser::{Event, Parser, ScalarStyle, ScanError, StrInput, Tag};

use super::{
    Format, Found, MOST_DEPTH,
    json::{from_json, is_finite_number, quoted},
    refusal::Refusal,
    text::excerpt,
};

/// For the text, and again for all that its aliases repeat.
const MOST_BYTES: usize = 8 << 20;
const STANDARD_TAG: &str = "tag:yaml.org,2002:";
const STRING_TAGS: [&str; 4] = ["!", "!!str", "!!binary", "!!timestamp"];
const OTHER_TAGS: [&str; 6] = ["!!null", "!!bool", "!!int", "!!float", "!!seq", "!!map"];

/// An alias shares its anchor's node. `size` and `depth` say what the node comes to when it is written out.
struct Node {
    content: Content,
    size: usize,
    depth: usize,
}

enum Content {
    Scalar { text: String, is_plain: bool },
    List(Vec<Rc<Node>>),
    Map(Vec<(String, Rc<Node>)>),
}

pub(super) fn read(text: &str) -> Result<Found, Refusal> {
    if text.len() > MOST_BYTES {
        return Err(Refusal::new("the YAML is larger than 8 MiB"));
    }
    if text.contains(|character: char| character.is_control() && !matches!(character, '\t' | '\n' | '\u{85}')) {
        return Err(invalid("it has a control character"));
    }
    let mut composer = Composer { events: Parser::new_from_str(text), anchors: HashMap::new(), repeated: 0 };
    let mut documents = composer.documents()?;
    documents.retain(|node| !matches!(&node.content, Content::Scalar { text, .. } if text.is_empty()));
    if documents.len() > 1 {
        return Err(Refusal::new("the YAML has several documents")
            .with_help("read it as text, split it at `---`, and parse each part"));
    }
    let found = documents.first().and_then(|root| from_json(&to_json(root), Format::Yaml));
    // Any sentence is a YAML string.
    found.filter(|found| !found.value.is_string()).ok_or_else(|| Refusal::no_data(Some(Format::Yaml)))
}

fn invalid(detail: &str) -> Refusal {
    Refusal::new("the text is not valid YAML").with_help(excerpt(detail, 200))
}

struct Composer<'a> {
    events: Parser<'a, StrInput<'a>>,
    /// By the parser's number for the anchor.
    anchors: HashMap<usize, Rc<Node>>,
    repeated: usize,
}

impl<'a> Composer<'a> {
    fn next_event(&mut self) -> Result<Event<'a>, Refusal> {
        let refusal = |error: ScanError| {
            if error.info().contains("recursion limit") { Refusal::too_deep() } else { invalid(&error.to_string()) }
        };
        Ok(self.events.next_event().transpose().map_err(refusal)?.map_or(Event::StreamEnd, |(event, _)| event))
    }

    fn documents(&mut self) -> Result<Vec<Rc<Node>>, Refusal> {
        let mut documents = Vec::new();
        loop {
            match self.next_event()? {
                Event::StreamEnd => return Ok(documents),
                Event::DocumentStart(_) => documents.extend(self.children(0)?),
                _ => {}
            }
        }
    }

    /// The nodes up to the end of the document or collection that is open.
    fn children(&mut self, depth: usize) -> Result<Vec<Rc<Node>>, Refusal> {
        if depth > MOST_DEPTH {
            return Err(Refusal::too_deep());
        }
        let mut nodes = Vec::new();
        while let Some(node) = self.node(depth)? {
            if depth + node.depth > MOST_DEPTH {
                return Err(Refusal::too_deep());
            }
            nodes.push(node);
        }
        Ok(nodes)
    }

    fn node(&mut self, depth: usize) -> Result<Option<Rc<Node>>, Refusal> {
        let event = self.next_event()?;
        let is_list = matches!(event, Event::SequenceStart(..));
        let (anchor, node) = match event {
            Event::Alias(anchor) => return self.alias(anchor).map(Some),
            Event::Scalar(text, style, anchor, tag) => {
                let is_plain = tag.map_or(Ok(style == ScalarStyle::Plain), |tag| is_typed(&tag))?;
                let size = text.len() + 4;
                (anchor, Node { content: Content::Scalar { text: text.into_owned(), is_plain }, size, depth: 0 })
            }
            Event::SequenceStart(anchor, tag) | Event::MappingStart(anchor, tag) => {
                tag.map(|tag| is_typed(&tag)).transpose()?;
                let items = self.children(depth + 1)?;
                let size = items.iter().map(|item| item.size).sum::<usize>() + 4;
                let depth = items.iter().map(|item| item.depth).max().unwrap_or(0) + 1;
                let content = if is_list { Content::List(items) } else { Content::Map(members_of(&items)?) };
                (anchor, Node { content, size, depth })
            }
            _ => return Ok(None),
        };
        let node = Rc::new(node);
        if anchor > 0 {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(Some(node))
    }

    fn alias(&mut self, anchor: usize) -> Result<Rc<Node>, Refusal> {
        let node = self.anchors.get(&anchor).ok_or_else(|| invalid("an alias has no anchor, or is inside its own"))?;
        self.repeated += node.size;
        if self.repeated > MOST_BYTES {
            return Err(Refusal::new("the YAML's aliases repeat more than 8 MiB"));
        }
        Ok(node.clone())
    }
}

/// Whether a tag asks for something other than a string. An unknown tag is refused.
fn is_typed(tag: &Tag) -> Result<bool, Refusal> {
    let name = format!("{}{}", tag.handle, tag.suffix).replacen(STANDARD_TAG, "!!", 1);
    let is_typed = OTHER_TAGS.contains(&name.as_str());
    if is_typed || STRING_TAGS.contains(&name.as_str()) {
        return Ok(is_typed);
    }
    Err(Refusal::new(format!("the YAML has the tag `{}`, which JSON can't hold", excerpt(&name, 40))))
}

/// Pairs keys with values. The key `<<` brings in the members of other maps, unless this map has them itself.
fn members_of(nodes: &[Rc<Node>]) -> Result<Vec<(String, Rc<Node>)>, Refusal> {
    let mut members: Vec<(String, Rc<Node>)> = Vec::new();
    let (mut places, mut own_keys) = (HashMap::new(), HashSet::new());
    for [key, value] in nodes.as_chunks::<2>().0 {
        let Content::Scalar { text: key, is_plain } = &key.content else {
            return Err(Refusal::new("a key in the YAML is a list or a map"));
        };
        let mut place_of = |name: &String, node: &Rc<Node>| {
            *places.entry(name.clone()).or_insert_with(|| {
                members.push((name.clone(), node.clone()));
                members.len() - 1
            })
        };
        if key != "<<" || !is_plain {
            if !own_keys.insert(key) {
                return Err(Refusal::repeated_key(key));
            }
            let place = place_of(key, value);
            members[place].1 = value.clone();
            continue;
        }
        let maps =
            if let Content::List(items) = &value.content { items.as_slice() } else { std::slice::from_ref(value) };
        for map in maps {
            let Content::Map(merged) = &map.content else { return Err(invalid("`<<` takes a map, or a list of maps")) };
            for (name, member) in merged {
                place_of(name, member);
            }
        }
    }
    Ok(members)
}

fn to_json(node: &Node) -> String {
    match &node.content {
        Content::Scalar { text, is_plain } => {
            is_plain.then(|| plain_to_json(text)).flatten().unwrap_or_else(|| quoted(text))
        }
        Content::List(items) => format!("[{}]", items.iter().map(|item| to_json(item)).collect::<Vec<_>>().join(",")),
        Content::Map(members) => {
            let members: Vec<_> = members.iter().map(|(key, value)| quoted(key) + ":" + &to_json(value)).collect();
            format!("{{{}}}", members.join(","))
        }
    }
}

/// What the core schema makes of a scalar without quotes. `None` for a string, or a number that is out of range.
fn plain_to_json(text: &str) -> Option<String> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    match text {
        "" | "~" | "null" | "Null" | "NULL" | ".nan" | ".NaN" | ".NAN" => return Some("null".to_owned()),
        _ if matches!(unsigned, ".inf" | ".Inf" | ".INF") => return Some("null".to_owned()),
        "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => return Some(text.to_lowercase()),
        _ => {}
    }
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix).filter(|digits| digits.len() <= 32 && !digits.starts_with('+'))
        {
            return u128::from_str_radix(digits, radix).ok().map(|number| number.to_string());
        }
    }
    let (mantissa, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    if matches!(mantissa, "" | ".") || !mantissa.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return None;
    }
    let digits = mantissa.trim_start_matches('0');
    let sign = if text.starts_with('-') { "-" } else { "" };
    let leading = if digits.is_empty() || digits.starts_with('.') { "0" } else { "" };
    let trailing = if digits.ends_with('.') { "0" } else { "" };
    Some(format!("{sign}{leading}{digits}{trailing}{exponent}")).filter(|json| is_finite_number(json))
}
