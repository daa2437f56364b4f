//! A value of the draft, and its spelling. Text from the document passes through here, and comes
//! out as text: never as TOML syntax, and never as a template.

use std::fmt::{self, Display};

use itertools::Itertools;
use toml_writer::{ToTomlKey, ToTomlValue, TomlKeyBuilder, TomlStringBuilder};

use super::leaf::JsonRoute;
use crate::template::escape;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Fill {
    /// Text that is sent as it is.
    Text(String),
    /// A template of fencepost's own making.
    Template(String),
    /// A number or a boolean.
    Token(String),
    List(Vec<Fill>),
    Table(Keys),
}

pub(super) type Keys = Vec<(String, Fill)>;

impl Fill {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// The template that gives the value of `expression`.
    pub fn expression(expression: impl Display) -> Self {
        Self::Template(format!("{{{{ {expression} }}}}"))
    }

    pub fn token(token: impl Display) -> Self {
        Self::Token(token.to_string())
    }

    pub fn table<const N: usize>(entries: [(&str, Self); N]) -> Self {
        Self::Table(keys(entries))
    }

    /// A file of a multipart body.
    pub fn file(content: Self) -> Self {
        let name = Self::Template("{{ unique }}.bin".to_owned());
        Self::table([("name", name), ("content", content)])
    }

    pub fn at(&self, route: &JsonRoute) -> Option<&Self> {
        route
            .0
            .iter()
            .try_fold(self, |value, key| value.inner(key.as_deref()))
    }

    /// The entry `key` of a table, or with no key the first member of a list.
    pub fn inner(&self, key: Option<&str>) -> Option<&Self> {
        match (self, key) {
            (Self::Table(entries), Some(key)) => entries
                .iter()
                .find(|(name, _)| name == key)
                .map(|(_, it)| it),
            (Self::List(members), None) => members.first(),
            _ => None,
        }
    }

    /// The same with `value` under these keys.
    pub fn with(self, route: &[Option<String>], value: Self) -> Self {
        let (Self::Table(mut entries), [Some(key), rest @ ..]) = (self, route) else {
            return value;
        };
        match entries.iter_mut().find(|(name, _)| name == key) {
            Some((_, inner)) => *inner = inner.clone().with(rest, value),
            None => entries.push((key.clone(), Self::table([]).with(rest, value))),
        }
        Self::Table(entries)
    }

    /// Each value in it that is no container, with the way there.
    pub fn leaves(&self) -> Vec<(JsonRoute, &Self)> {
        let mut leaves = Vec::new();
        let mut pending = vec![(JsonRoute::default(), self)];
        while let Some((route, value)) = pending.pop() {
            match value {
                Self::Table(entries) => pending.extend(
                    entries
                        .iter()
                        .rev()
                        .map(|(key, it)| (route.to(Some(key)), it)),
                ),
                Self::List(members) => {
                    pending.extend(members.first().map(|it| (route.to(None), it)))
                }
                _ => leaves.push((route, value)),
            }
        }
        leaves
    }

    /// The same with `new` in place of `old` in each template.
    pub fn replacing(&self, old: &str, new: &str) -> Self {
        match self {
            Self::Template(source) => Self::Template(source.replace(old, new)),
            Self::List(members) => {
                Self::List(members.iter().map(|it| it.replacing(old, new)).collect())
            }
            Self::Table(entries) => Self::Table(
                entries
                    .iter()
                    .map(|(key, it)| (key.clone(), it.replacing(old, new)))
                    .collect(),
            ),
            Self::Text(_) | Self::Token(_) => self.clone(),
        }
    }

    /// A list as one text, if it has a `separator`.
    pub fn joined(self, separator: Option<&str>) -> Self {
        match (&self, separator) {
            (Self::List(_), Some(separator)) => Self::Template(self.to_template(separator)),
            _ => self,
        }
    }

    /// The value as a stretch of a longer template, with a list's members joined by `separator`.
    pub fn to_template(&self, separator: &str) -> String {
        match self {
            Self::Text(text) => escape(text),
            Self::Template(source) | Self::Token(source) => source.clone(),
            Self::List(members) => (members.iter())
                .map(|member| member.to_template(separator))
                .join(separator),
            Self::Table(entries) => (entries.iter())
                .flat_map(|(key, value)| [escape(key), value.to_template(separator)])
                .join(separator),
        }
    }
}

pub(super) fn keys<const N: usize>(entries: [(&str, Fill); N]) -> Keys {
    entries.map(|(key, value)| (key.to_owned(), value)).into()
}

/// `key = value`, on one line.
pub(super) fn assignment((key, value): &(String, Fill)) -> String {
    let key = escape(key);
    let builder = TomlKeyBuilder::new(&key);
    let key = builder.as_unquoted().unwrap_or(builder.as_basic());
    format!("{} = {value}", key.to_toml_key())
}

/// TOML, on one line.
impl Display for Fill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(_) | Self::Template(_) => {
                let source = self.to_template("");
                f.write_str(&TomlStringBuilder::new(&source).as_basic().to_toml_value())
            }
            Self::Token(token) => f.write_str(token),
            Self::List(members) => write!(f, "[{}]", members.iter().format(", ")),
            Self::Table(entries) if entries.is_empty() => f.write_str("{}"),
            Self::Table(entries) => {
                write!(f, "{{ {} }}", entries.iter().map(assignment).join(", "))
            }
        }
    }
}
