//! The plain values of a reply, and which of them may fill a path parameter.

use std::fmt;

use itertools::Itertools;
use serde_json::Value as Json;

use super::{
    document::Document,
    names::plain,
    schema::{Schema, SchemaType},
};

/// The names of the values that records are addressed by, the most usual first.
const KEYS: [&str; 13] = [
    "id", "uid", "uuid", "pk", "slug", "name", "username", "login", "key", "number", "code",
    "handle", "title",
];
/// The names of a record's position among those of its parent.
const ORDINALS: [&str; 4] = ["index", "number", "iid", "no"];
const MOST_LEAVES: usize = 2000;

/// The way to a value in JSON. A step with no key goes to the first item of a list.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct JsonRoute(pub Vec<Option<String>>);

impl JsonRoute {
    pub fn to(&self, key: Option<&str>) -> Self {
        Self(
            self.0
                .iter()
                .cloned()
                .chain([key.map(str::to_owned)])
                .collect(),
        )
    }

    pub fn find<'j>(&self, json: &'j Json) -> Option<&'j Json> {
        self.0.iter().try_fold(json, |json, key| match key {
            Some(key) => json.get(key),
            None => json.get(0),
        })
    }

    /// The nearest key.
    pub fn name(&self) -> &str {
        self.0
            .iter()
            .flatten()
            .next_back()
            .map_or("", String::as_str)
    }

    pub fn enters_a_list(&self) -> bool {
        self.0.contains(&None)
    }

    /// Whether each list on the way has just one item.
    pub fn has_no_siblings_in(&self, json: &Json) -> bool {
        let only = |json: &'_ Json| json.get(1).is_none();
        let end = self.0.iter().try_fold(json, |json, key| match key {
            Some(key) => json.get(key),
            None => json.get(0).filter(|_| only(json)),
        });
        end.is_some()
    }

    /// Every value of `json` up to `depth` steps down, the nearest first.
    pub fn all_in(json: &Json, depth: usize) -> Vec<(Self, &Json)> {
        let mut found = vec![(Self::default(), json)];
        for next in 0..MOST_LEAVES {
            match found
                .get(next)
                .cloned()
                .filter(|(route, _)| route.0.len() < depth)
            {
                Some((route, Json::Object(entries))) => {
                    let entries = entries.iter().take(MOST_LEAVES.saturating_sub(found.len()));
                    found.extend(entries.map(|(key, value)| (route.to(Some(key)), value)));
                }
                Some((route, Json::Array(items))) => {
                    found.extend(items.first().map(|item| (route.to(None), item)))
                }
                Some(_) => {}
                None => break,
            }
        }
        found
    }
}

/// A JSONPath.
impl fmt::Display for JsonRoute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = |key: &str| {
            key.starts_with(|it: char| it.is_ascii_alphabetic())
                && key
                    .chars()
                    .all(|it| it.is_ascii_alphanumeric() || it == '_')
        };
        f.write_str("$")?;
        self.0.iter().try_for_each(|key| match key {
            Some(key) if is_word(key) => write!(f, ".{key}"),
            Some(key) => write!(f, "[{}]", Json::from(key.as_str())),
            None => f.write_str("[0]"),
        })
    }
}

/// A text or a whole number in a reply.
#[derive(Clone, Debug)]
pub(super) struct Leaf {
    pub route: JsonRoute,
    kind: SchemaType,
}

impl Leaf {
    /// Those of a real reply.
    pub fn all_in(reply: &Json) -> Vec<Self> {
        let leaf = |(route, value): (JsonRoute, &Json)| match value {
            Json::String(text) if !text.is_empty() => Some(Self {
                route,
                kind: SchemaType::Text,
            }),
            Json::Number(number) if !number.is_f64() => Some(Self {
                route,
                kind: SchemaType::Integer,
            }),
            _ => None,
        };
        JsonRoute::all_in(reply, 2)
            .into_iter()
            .filter_map(leaf)
            .collect()
    }

    /// Those at the top of a documented reply.
    pub fn all_of<'d>(reply: &Schema<'d>, document: &'d Document) -> Vec<Self> {
        let leaves = reply.properties.keys().map(|name| Self {
            route: JsonRoute::default().to(Some(name)),
            kind: reply.property(document, name).kind,
        });
        leaves
            .filter(|leaf| {
                matches!(
                    leaf.kind,
                    SchemaType::Text | SchemaType::Integer | SchemaType::Any
                )
            })
            .collect()
    }

    /// How well it suits the parameter, where less is better.
    fn distance(&self, wanted: &Wanted<'_>) -> Option<usize> {
        let (parameter, name) = (plain(wanted.name), plain(self.route.name()));
        let usual = KEYS.iter().position(|key| *key == name);
        let wrapper = match &self.route.0[..] {
            [Some(outer), _] => Some(plain(outer)),
            _ => None,
        };
        let is_about_the_record = (wrapper.as_deref())
            .is_none_or(|outer| ["data", "result", "item", wanted.noun].contains(&outer));
        let is_typed_otherwise =
            wanted.kind == SchemaType::Text && self.kind == SchemaType::Integer;
        let usual_distance = usual.map(|place| 10 + place + 20 * usize::from(is_typed_otherwise));
        match () {
            () if matches!(wanted.kind, SchemaType::Integer | SchemaType::Number)
                && self.kind == SchemaType::Text =>
            {
                None
            }
            // `{owner}` in `owner.login`.
            () if wrapper.as_ref() == Some(&parameter) => usual_distance,
            () if !is_about_the_record => None,
            () if name == parameter => Some(0),
            () if wanted.role == ParameterRole::Parent => {
                (name.strip_prefix(&parameter)).and_then(|rest| KEYS.contains(&rest).then_some(1))
            }
            () if usual.is_some() && parameter.ends_with(&name)
                || name == format!("{}{parameter}", wanted.noun) =>
            {
                Some(1)
            }
            () if ORDINALS.contains(&name.as_str())
                && ORDINALS.iter().any(|it| parameter.ends_with(it)) =>
            {
                Some(1)
            }
            // A reply that is nothing but the key.
            () if self.route.0.is_empty() => Some(40),
            () => usual_distance.or((name == format!("{}id", wanted.noun)).then_some(40)),
        }
    }
}

/// A path parameter that is to be filled.
pub(super) struct Wanted<'w> {
    pub name: &'w str,
    pub kind: SchemaType,
    pub role: ParameterRole,
    /// The sort of record that the reply is about.
    pub noun: &'w str,
}

/// Whom a path parameter names.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ParameterRole {
    Record,
    Parent,
}

impl Wanted<'_> {
    /// The `leaves` that may hold it, the most likely first.
    pub fn among<'l>(&self, leaves: &'l [Leaf]) -> impl Iterator<Item = &'l Leaf> + use<'l> {
        let ranked = leaves
            .iter()
            .filter_map(|leaf| Some((leaf.distance(self)?, leaf)));
        ranked
            .sorted_by_key(|(distance, _)| *distance)
            .map(|(_, leaf)| leaf)
    }
}
