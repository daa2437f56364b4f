//! A value of the draft, and its spelling. Text from the document passes through here, and comes
//! out as text: never as TOML syntax, and never as a template.

use std::fmt::{self, Display};

use itertools::Itertools;
use toml_writer::{ToTomlKey, ToTomlValue, TomlKeyBuilder, TomlStringBuilder};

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
