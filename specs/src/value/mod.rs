//! What a template renders to: JSON's types, widened to what a probe must be able to send.

mod text;

use std::{fmt, sync::Arc};

use indexmap::IndexMap;
use serde_json::Value as Json;

pub use text::{Series, Stretch, Text};

/// A value of a variable, a capture or a case.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// JSON's `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number exactly as it is to be written, which need not be valid JSON: `NaN`, `1e999`.
    Number(Arc<str>),
    /// Text.
    Text(Text),
    /// A list.
    List(Arc<[Value]>),
    /// A table, in the order written.
    Map(Arc<IndexMap<String, Value>>),
    /// A long list whose items are made as they are needed.
    Items(Items),
    /// Objects nested this deep: 1 is `{"a":1}`.
    Nested(u64),
    /// Arrays nested in an object, this deep in all: 2 is `{"a":[1]}`.
    NestedArrays(u64),
    /// A tampered token, which no target should accept.
    Forged {
        /// What was done to it.
        how: &'static str,
        /// The result.
        token: Text,
    },
}

/// A list that is never held in memory as a whole.
#[derive(Clone)]
pub struct Items {
    pub(crate) count: u64,
    pub(crate) item: Arc<dyn Fn(u64) -> Value + Send + Sync>,
}

impl PartialEq for Items {
    fn eq(&self, other: &Self) -> bool {
        self.count == other.count && Arc::ptr_eq(&self.item, &other.item)
    }
}

impl fmt::Debug for Items {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} items", self.count)
    }
}

impl Value {
    /// The number that `number` displays as.
    pub fn number(number: impl fmt::Display) -> Self {
        Self::Number(number.to_string().into())
    }

    /// The value as it appears inside a string: text as it is, anything else as JSON.
    pub fn to_text(&self) -> Text {
        match self {
            Self::Text(text) | Self::Forged { token: text, .. } => text.clone(),
            other => other.to_json_text(),
        }
    }

    /// The value as compact JSON.
    pub fn to_json_text(&self) -> Text {
        match self {
            Self::Null => "null".into(),
            Self::Bool(flag) => flag.to_string().into(),
            Self::Number(token) => (**token).into(),
            Self::Text(text) | Self::Forged { token: text, .. } => text.json_quoted(),
            Self::List(items) => enclosed("[", items.iter().map(Self::to_json_text), "]"),
            Self::Map(entries) => {
                let members = entries.iter().map(|(key, value)| {
                    Text::from_iter([
                        Text::from(key.as_str()).json_quoted(),
                        ":".into(),
                        value.to_json_text(),
                    ])
                });
                enclosed("{", members, "}")
            }
            Self::Items(items) => {
                let items = items.clone();
                let members = Text::generated(move || {
                    let item = Arc::clone(&items.item);
                    (0..items.count).map(move |index| {
                        Text::from_iter([
                            Text::repeat(",", index.min(1)),
                            item(index).to_json_text(),
                        ])
                    })
                });
                enclosed("[", [members].into_iter(), "]")
            }
            Self::Nested(depth) => Text::from_iter([
                Text::repeat("{\"a\":", *depth),
                "1".into(),
                Text::repeat("}", *depth),
            ]),
            Self::NestedArrays(depth) => Text::from_iter([
                "{\"a\":".into(),
                Text::repeat("[", depth.saturating_sub(1)),
                "1".into(),
                Text::repeat("]", depth.saturating_sub(1)),
                "}".into(),
            ]),
        }
    }

    /// The members of a list, or else the value alone.
    pub fn members(&self) -> Box<dyn Iterator<Item = Self> + '_> {
        match self {
            Self::List(items) => Box::new(items.iter().cloned()),
            Self::Items(items) => Box::new((0..items.count).map(&*items.item)),
            other => Box::new([other.clone()].into_iter()),
        }
    }

    /// Calls `visit` with each text or number in the value and the key that it stands under.
    pub fn visit_fields(&self, key: &str, visit: &mut dyn FnMut(&str, &Text)) {
        match self {
            Self::Text(_) | Self::Number(_) => visit(key, &self.to_text()),
            Self::List(items) => items.iter().for_each(|item| item.visit_fields(key, visit)),
            Self::Map(entries) => entries
                .iter()
                .for_each(|(key, value)| value.visit_fields(key, visit)),
            _ => {}
        }
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "true or false",
            Self::Number(_) => "a number",
            Self::Text(_) | Self::Forged { .. } => "text",
            Self::List(_) | Self::Items(_) => "a list",
            Self::Map(_) | Self::Nested(_) | Self::NestedArrays(_) => "a table",
        }
    }
}

fn enclosed(open: &str, members: impl Iterator<Item = Text>, close: &str) -> Text {
    let mut text = Text::from(open);
    itertools::intersperse(members, ",".into()).for_each(|member| text.push(member));
    text.push(close);
    text
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => Self::number(number),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::List(items.iter().map(Self::from).collect()),
            Json::Object(entries) => Self::Map(Arc::new(
                entries
                    .iter()
                    .map(|(key, value)| (key.clone(), value.into()))
                    .collect(),
            )),
        }
    }
}

/// The start of the value as JSON, for a message.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Long enough to hold a secret whole: a cut one could no longer be masked.
        const SHOWN: usize = 4096;
        if let Self::Forged { how, .. } = self {
            return f.write_str(how);
        }
        let head = self.to_json_text().head(SHOWN);
        f.write_str(&String::from_utf8_lossy(&head))?;
        if head.len() == SHOWN {
            f.write_str("…")
        } else {
            Ok(())
        }
    }
}
